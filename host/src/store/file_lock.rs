//! Named locks across processes. Each is a byte of one file, which the system holds for an open
//! handle, so it ends with its process and nothing is ever written.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use libc::off_t;

use super::queue::{Pause, Queues, number_of};
use super::{Error, Lock, Result};
use crate::disk;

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
        let place = self.queues.wait(byte).await;
        let locking = async {
            let handle = Handle(disk::open_private(&self.path)?);
            let turnstile = byte + 1;
            handle.wait_for(turnstile).await?;
            handle.wait_for(byte).await?;
            handle.set(Mode::Free, turnstile, 1)?;
            Ok(Lock::new((handle, place), None))
        };
        locking.await.map_err(|error| Error::at(&self.path, &error))
    }

    pub fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        let locked = disk::open_private(&self.path).and_then(|file| {
            let handle = Handle(file);
            let is_taken = handle.take(number_of(owner, name))?;
            Ok(is_taken.then(|| Lock::new(handle, None)))
        });
        locked.map_err(|error| Error::at(&self.path, &error))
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
        let mut pause = Pause::shortest();
        while !self.take(byte)? {
            pause.pass().await;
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
