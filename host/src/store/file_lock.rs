//! Named locks across processes. Each is a byte of one file, which the system holds for an open
//! handle, so it ends with its process and nothing is ever written.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use libc::off_t;
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::sync::OwnedMutexGuard;

use super::{Error, Lock, Result};
use crate::disk;

/// The waiters of this process, in order, by the lock's byte.
type Queues = Mutex<HashMap<off_t, Arc<tokio::sync::Mutex<()>>>>;

pub struct FileLocks {
    path: PathBuf,
    queues: Arc<Queues>,
}

impl FileLocks {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            queues: Arc::default(),
        }
    }

    pub async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        let byte = byte_of(owner, name);
        let mut place = self.join(byte);
        place.turn = Some(place.queue().lock_owned().await);
        let locking = async {
            let handle = Handle(disk::open_private(&self.path)?);
            // Without this turnstile, a process with a long queue would hand the lock from one of
            // its own waiters to the next, and the others would never find it free.
            let turnstile = byte + 1;
            handle.wait_for(turnstile).await?;
            handle.wait_for(byte).await?;
            handle.set(Mode::Free, turnstile, 1)?;
            Ok(Box::new((handle, place)) as Lock)
        };
        locking.await.map_err(|error| Error::at(&self.path, &error))
    }

    pub fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        let locked = disk::open_private(&self.path).and_then(|file| {
            let handle = Handle(file);
            let is_taken = handle.take(byte_of(owner, name))?;
            Ok(is_taken.then(|| Box::new(handle) as Lock))
        });
        locked.map_err(|error| Error::at(&self.path, &error))
    }

    fn join(&self, byte: off_t) -> Place {
        let queue = self.queues.lock().entry(byte).or_default().clone();
        Place {
            queues: self.queues.clone(),
            byte,
            queue: Some(queue),
            turn: None,
        }
    }
}

/// An even offset, so that the next one is no other lock's. 61 bits rule out a chance collision.
fn byte_of(owner: &str, name: &str) -> off_t {
    let hash = digest(&SHA256, format!("{}:{owner}{name}", owner.len()).as_bytes());
    let bits = hash.as_ref().first_chunk().expect("a hash has 32 bytes");
    (off_t::from_le_bytes(*bits) & off_t::MAX >> 2) << 1
}

/// A place in a queue. The last one to leave removes the queue.
struct Place {
    queues: Arc<Queues>,
    byte: off_t,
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
        if queues.get(&self.byte).map(Arc::strong_count) == Some(1) {
            queues.remove(&self.byte);
        }
    }
}

/// Owns the bytes that were locked through it.
struct Handle(File);

#[derive(Clone, Copy)]
enum Mode {
    Held,
    Free,
}

impl Handle {
    /// Polls, because a thread that blocks on a file lock can't be cancelled.
    async fn wait_for(&self, byte: off_t) -> io::Result<()> {
        let mut pause = Duration::from_millis(1);
        while !self.take(byte)? {
            tokio::time::sleep(pause).await;
            pause = Duration::from_millis(16).min(pause * 2);
        }
        Ok(())
    }

    /// False if another handle has it.
    fn take(&self, byte: off_t) -> io::Result<bool> {
        match self.set(Mode::Held, byte, 1) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
            taken => taken.map(|()| true),
        }
    }

    /// A `length` of 0 has no end.
    fn set(&self, mode: Mode, start: off_t, length: off_t) -> io::Result<()> {
        let range = libc::flock {
            l_type: match mode {
                Mode::Held => libc::F_WRLCK as _,
                Mode::Free => libc::F_UNLCK as _,
            },
            l_whence: libc::SEEK_SET as _,
            l_start: start,
            l_len: length,
            l_pid: 0,
        };
        #[expect(unsafe_code)]
        // SAFETY: the descriptor is open, and this command only reads the one `flock`.
        match unsafe { libc::fcntl(self.0.as_raw_fd(), libc::F_OFD_SETLK, &raw const range) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Drop for Handle {
    /// Closing would not do while a child that is being started still shares the handle.
    fn drop(&mut self) {
        let _ = self.set(Mode::Free, 0, 0);
    }
}
