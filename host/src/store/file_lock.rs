//! Named locks across processes. The system holds them, so they end with their process.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::sync::OwnedMutexGuard;

use super::{Error, Lock, Result};
use crate::disk;

/// The waiters of this process, in order, by lock file.
type Queues = Mutex<HashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>>;

pub struct FileLocks {
    folder: PathBuf,
    queues: Arc<Queues>,
    swept: Once,
}

impl FileLocks {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            queues: Arc::default(),
            swept: Once::new(),
        }
    }

    pub async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        let mut place = self.join(owner, name);
        place.turn = Some(place.queue().lock_owned().await);
        // Without this turnstile, a process with a long queue would hand the lock from one of its
        // own waiters to the next, and the others would never find it free.
        let _next = HeldFile::wait(&place.path.with_extension("next")).await?;
        let file = HeldFile::wait(&place.path).await?;
        Ok(Box::new((file, place)))
    }

    pub fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        let file = HeldFile::take(&self.path(owner, name))?;
        Ok(file.map(|file| Box::new(file) as Lock))
    }

    fn join(&self, owner: &str, name: &str) -> Place {
        let path = self.path(owner, name);
        let queue = self.queues.lock().entry(path.clone()).or_default().clone();
        Place {
            queues: self.queues.clone(),
            path,
            queue: Some(queue),
            turn: None,
        }
    }

    fn path(&self, owner: &str, name: &str) -> PathBuf {
        self.swept.call_once(|| self.sweep());
        let hash = digest(&SHA256, format!("{}:{owner}{name}", owner.len()).as_bytes());
        self.folder.join(hex::encode(hash))
    }

    /// Deletes the files of processes that died holding a lock.
    fn sweep(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            drop(HeldFile::take(&entry.path()));
        }
    }
}

/// A place in a queue. The last one to leave removes the queue.
struct Place {
    queues: Arc<Queues>,
    path: PathBuf,
    queue: Option<Arc<tokio::sync::Mutex<()>>>,
    turn: Option<OwnedMutexGuard<()>>,
}

impl Place {
    fn queue(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.queue.clone().expect("it is set until the drop")
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut queues = self.queues.lock();
        (self.turn, self.queue) = (None, None);
        if queues.get(&self.path).map(Arc::strong_count) == Some(1) {
            queues.remove(&self.path);
        }
    }
}

/// A locked file, which is deleted before it is unlocked.
struct HeldFile {
    #[cfg(unix)]
    path: PathBuf,
    _file: File,
}

impl HeldFile {
    /// Polls, because a thread that blocks on a file lock can't be cancelled.
    async fn wait(path: &Path) -> Result<Self> {
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(file) = Self::take(path)? {
                return Ok(file);
            }
            tokio::time::sleep(pause).await;
            pause = Duration::from_millis(16).min(pause * 2);
        }
    }

    fn take(path: &Path) -> Result<Option<Self>> {
        let unavailable = |error| Error::at(path, &error);
        loop {
            let file = disk::open_private(path).map_err(unavailable)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(unavailable(error)),
            }
            // Its last holder may have deleted it between our open and our lock.
            #[cfg(unix)]
            if std::os::unix::fs::MetadataExt::nlink(&file.metadata().map_err(unavailable)?) == 0 {
                continue;
            }
            return Ok(Some(Self {
                #[cfg(unix)]
                path: path.to_owned(),
                _file: file,
            }));
        }
    }
}

#[cfg(unix)]
impl Drop for HeldFile {
    fn drop(&mut self) {
        // A file that stays behind locks nothing, and the next process sweeps it.
        let _ = fs::remove_file(&self.path);
    }
}
