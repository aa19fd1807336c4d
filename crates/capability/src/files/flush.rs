//! Makes a call's renames last.

use std::fs::File;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};

use cubby_platform::fs::{self, Dir, ErrorCode, FileId, Result};
use parking_lot::Mutex;

/// The folders in which a call has renamed something. A rename survives a power cut only once they
/// are synced, which is put off until the call ends, so that many renames share one wait.
#[derive(Default)]
pub struct UnsyncedFolders {
    folders: Mutex<Vec<(FileId, File)>>,
    syncs_at_once: AtomicBool,
}

impl UnsyncedFolders {
    const MAX_OPEN: usize = 16;

    /// For a server, which sends its replies by itself.
    pub fn stop_deferring(&self) {
        self.syncs_at_once.store(true, Ordering::Relaxed);
    }

    /// Adds `folder`, by a handle that follows it if it is moved.
    pub fn add(&self, folder: &Dir) -> Result<()> {
        let id = folder.id()?;
        let mut folders = self.folders.lock();
        if folders.iter().all(|(known, _)| *known != id) {
            match folder.reopen() {
                // Only who may read a folder can sync it.
                Err(ErrorCode::Access) => {}
                folder => folders.push((id, folder?)),
            }
        }
        if folders.len() >= Self::MAX_OPEN || self.syncs_at_once.load(Ordering::Relaxed) {
            drop(folders);
            self.sync()?;
        }
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        let folders = mem::take(&mut *self.folders.lock());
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
