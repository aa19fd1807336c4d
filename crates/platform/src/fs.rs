//! Files by their real paths. Opening never follows a link: meeting one is [`ErrorCode::Loop`].

mod dir;
mod error;
mod metadata;
mod open;

use std::fs::File;
/// Reading and writing at an offset.
pub use std::os::unix::fs::FileExt;

use rustix::fs::{self, OFlags};

pub use self::dir::{Dir, DirEntry, ReadDir};
pub use self::error::{ErrorCode, Result};
pub use self::metadata::{FileId, FileKind, Metadata, NewTime, Times};
pub use self::open::{OpenError, OpenOptions, open};

/// Whether each write goes, atomically, to the end of the file.
pub fn set_append(file: &File, appends: bool) -> Result<()> {
    let mut flags = OFlags::empty();
    flags.set(OFlags::APPEND, appends);
    Ok(fs::fcntl_setfl(file, flags)?)
}

pub fn set_times(file: &File, times: &Times) -> Result<()> {
    Ok(fs::futimens(file, &times.0)?)
}

/// Unlike [`File::sync_all`], it does not have macOS flush the whole drive.
pub fn sync(file: &File) -> Result<()> {
    Ok(fs::fsync(file)?)
}
