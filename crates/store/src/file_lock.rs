//! Named locks across processes. Each is a byte of one file, which the system holds for an open
//! handle, so it ends with its process and nothing is ever written.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use cubby_platform::disk::{self, RangeLock, lock_range};

use super::queue::{Queues, number_of, poll};
use super::{Error, Lock, Result};

pub struct FileLocks {
    path: PathBuf,
    queues: Queues,
}

impl FileLocks {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            queues: Queues::default(),
        }
    }

    pub async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        let byte = number_of(owner, name);
        let place = self.queues.of(byte).lock_owned().await;
        let locking = async {
            let handle = Handle(disk::open_private(&self.path)?);
            let turnstile = byte + 1;
            handle.wait_for(turnstile).await?;
            handle.wait_for(byte).await?;
            lock_range(&handle.0, RangeLock::None, turnstile, 1)?;
            io::Result::Ok(Lock::new((handle, place), None))
        };
        locking.await.map_err(|error| Error::at(&self.path, error))
    }

    pub fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        let locked = disk::open_private(&self.path).and_then(|file| {
            let handle = Handle(file);
            let is_taken = handle.take(number_of(owner, name))?;
            Ok(is_taken.then(|| Lock::new(handle, None)))
        });
        locked.map_err(|error| Error::at(&self.path, error))
    }
}

/// Owns the bytes that were locked through it.
struct Handle(File);

impl Handle {
    /// Polls, because a thread that blocks on a file lock can't be cancelled.
    async fn wait_for(&self, byte: i64) -> io::Result<()> {
        poll(|| async move { Ok(self.take(byte)?.then_some(())) }).await
    }

    /// False if another handle has it.
    fn take(&self, byte: i64) -> io::Result<bool> {
        lock_range(&self.0, RangeLock::Exclusive, byte, 1)
    }
}

impl Drop for Handle {
    /// Closing would not do while a child that is being started still shares the handle.
    fn drop(&mut self) {
        let _ = lock_range(&self.0, RangeLock::None, 0, 0);
    }
}
