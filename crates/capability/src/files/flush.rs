//! Makes a call's renames last.

use std::mem;
use std::os::fd::OwnedFd;

use parking_lot::Mutex;
use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;

use super::fault::Result;
use super::sys::{Entry, FileId};

/// The folders in which a call has renamed something. A rename survives a power cut only once they
/// are synced, which is put off until the call ends, so that many renames share one wait.
#[derive(Default)]
pub struct UnsyncedFolders(Mutex<Vec<(FileId, OwnedFd)>>);

impl UnsyncedFolders {
    const MAX_OPEN: usize = 16;

    /// Adds the folder of `entry`, by a handle that follows it if it is moved.
    pub fn add(&self, entry: &Entry) -> Result<()> {
        let id = FileId::of(&fs::fstat(&entry.folder)?);
        let count = {
            let mut folders = self.0.lock();
            if folders.iter().all(|(known, _)| *known != id) {
                let flags = OFlags::RDONLY | OFlags::CLOEXEC;
                match fs::openat(&entry.folder, ".", flags, Mode::empty()) {
                    // Only who may read a folder can sync it.
                    Err(Errno::ACCESS) => {}
                    folder => folders.push((id, folder?)),
                }
            }
            folders.len()
        };
        if count >= Self::MAX_OPEN {
            self.sync()?;
        }
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        let folders = mem::take(&mut *self.0.lock());
        for (_, folder) in folders {
            match fs::fsync(folder) {
                // Not every file system syncs folders.
                Err(Errno::INVAL | Errno::NOTSUP) => {}
                synced => synced?,
            }
        }
        Ok(())
    }
}
