//! Files by their real paths. Opening never follows a link: meeting one is [`ErrorCode::Loop`].

mod dir;
mod error;
mod metadata;
mod open;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::buffer::spare_capacity;
use rustix::fs::{self, OFlags};

pub use self::dir::{Dir, DirEntry, ReadDir};
pub use self::error::{ErrorCode, Result};
pub use self::metadata::{FileId, FileKind, Metadata, NewTime, Times};
pub use self::open::{OpenError, OpenOptions, has_no_links, open};

/// Up to `length` bytes, and none at the end of the file.
pub fn read_at(file: &File, length: usize, offset: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    if length > 0 {
        rustix::io::pread(file, spare_capacity(&mut bytes), offset)?;
        bytes.truncate(length);
    }
    Ok(bytes)
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Whether each write goes, atomically, to the end of the file.
pub fn set_append(file: &File, appends: bool) -> Result<()> {
    let mut flags = OFlags::empty();
    flags.set(OFlags::APPEND, appends);
    Ok(fs::fcntl_setfl(file, flags)?)
}

pub fn set_size(file: &File, size: u64) -> Result<()> {
    Ok(fs::ftruncate(file, size)?)
}

pub fn set_times(file: &File, times: &Times) -> Result<()> {
    Ok(fs::futimens(file, &times.0)?)
}

/// Unlike [`File::sync_all`], it does not have macOS flush the whole drive.
pub fn sync(file: &File) -> Result<()> {
    Ok(fs::fsync(file)?)
}
