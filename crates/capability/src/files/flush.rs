//! Makes a call's renames last.

use std::fs::File;
use std::mem;

use cubby_platform::fs::{self, Dir, ErrorCode, FileId, Result};
use parking_lot::Mutex;

/// The folders in which a call has renamed something. A rename survives a power cut only once they
/// are synced, which is put off until the call ends, so that many renames share one wait.
#[derive(Default)]
pub struct UnsyncedFolders(Mutex<Vec<(FileId, File)>>);

impl UnsyncedFolders {
    const MAX_OPEN: usize = 16;

    /// Adds `folder`, by a handle that follows it if it is moved.
    pub fn add(&self, folder: &Dir) -> Result<()> {
        let id = folder.id()?;
        let count = {
            let mut folders = self.0.lock();
            if folders.iter().all(|(known, _)| *known != id) {
                match folder.reopen() {
                    // Only who may read a folder can sync it.
                    Err(ErrorCode::Access) => {}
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
            match fs::sync(&folder) {
                // Not every file system syncs folders.
                Err(ErrorCode::Invalid | ErrorCode::Unsupported) => {}
                synced => synced?,
            }
        }
        Ok(())
    }
}
