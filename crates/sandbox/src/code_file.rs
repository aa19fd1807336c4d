//! Compiled code in the cache. Damaged code would still run, and give wrong answers or crash the
//! host, so each file ends with a seal: a checksum, and the time that the file is stamped with.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cubby_platform::disk;

/// Part of each file's name.
pub(super) const FORMAT: u64 = 1;

const SEAL_BYTES: usize = 12;

pub(super) fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    // In the past, so that no later write can get the same time.
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let stamp = now.unwrap_or_default().as_secs().saturating_sub(2);
    let checksum = crc32fast::hash(code).to_le_bytes();
    disk::write_private(path, &[code, &checksum, &stamp.to_le_bytes()].concat())?;
    // Without it the file is merely read at each start.
    let _ = File::open(path)
        .and_then(|file| file.set_modified(UNIX_EPOCH + Duration::from_secs(stamp)));
    Ok(())
}

/// Reading tens of megabytes would take longer than all the rest of a start, so only a file that
/// has lost its stamp is held against its checksum.
pub(super) fn is_whole(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let (mut checksum, mut stamp) = ([0; 4], [0; 8]);
    let length = file.seek(SeekFrom::End(-(SEAL_BYTES as i64)))?;
    file.read_exact(&mut checksum)?;
    file.read_exact(&mut stamp)?;
    let modified = file.metadata()?.modified()?.duration_since(UNIX_EPOCH);
    if modified.is_ok_and(|time| time == Duration::from_secs(u64::from_le_bytes(stamp))) {
        return Ok(true);
    }
    let mut code = Vec::with_capacity(length as usize);
    file.rewind()?;
    file.take(length).read_to_end(&mut code)?;
    Ok(crc32fast::hash(&code).to_le_bytes() == checksum)
}
