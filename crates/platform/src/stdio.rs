//! stdin and stdout without the standard library's buffers. Each may be a pipe, a socket, a
//! terminal or a file, and is shared with the parent, so its flags are not ours to change.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Once;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};

/// A pipe that has any room takes this much at once. POSIX promises no more.
const PIPE_BUF: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
const DEFAULT_CAPACITY: usize = 64 << 10;

pub struct Pipe {
    fd: OwnedFd,
    grown: Once,
}

impl Pipe {
    pub fn stdin() -> io::Result<Self> {
        Self::of(io::stdin())
    }

    pub fn stdout() -> io::Result<Self> {
        Self::of(io::stdout())
    }

    fn of(stream: impl AsFd) -> io::Result<Self> {
        Ok(Self {
            fd: stream.as_fd().try_clone_to_owned()?,
            grown: Once::new(),
        })
    }

    /// Lets a large message through in fewer turns. Only a pipe that has been full is grown, since
    /// all of a user's pipes share one allowance.
    pub fn grow(&self) {
        self.grown.call_once(|| {
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&self.fd, 1 << 20);
        });
    }

    /// How much of `bytes` there was room for.
    pub fn write_without_waiting(&self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        {
            use rustix::io::{ReadWriteFlags, pwritev2};
            const AT_CURRENT_OFFSET: u64 = u64::MAX;
            match pwritev2(
                &self.fd,
                &[io::IoSlice::new(bytes)],
                AT_CURRENT_OFFSET,
                ReadWriteFlags::NOWAIT,
            ) {
                Ok(count) => return Ok(count),
                Err(Errno::AGAIN) => return Ok(0),
                // Not every kernel has it for every kind of file. A real fault shows again below.
                Err(_) => {}
            }
        }
        let mut written = 0;
        for chunk in bytes.chunks(PIPE_BUF) {
            if !self.is_ready(PollFlags::OUT, Some(&Timespec::default()))? {
                break;
            }
            self.write_all(chunk)?;
            written += chunk.len();
        }
        Ok(written)
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes =
                &bytes[self.blocking(PollFlags::OUT, || rustix::io::write(&self.fd, bytes))?..];
        }
        Ok(())
    }

    /// Blocks even if the parent has made the descriptor non-blocking.
    fn blocking(
        &self,
        until: PollFlags,
        mut attempt: impl FnMut() -> rustix::io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match retry_on_intr(&mut attempt) {
                Err(Errno::AGAIN) => self.is_ready(until, None)?,
                outcome => return Ok(outcome?),
            };
        }
    }

    fn is_ready(&self, events: PollFlags, timeout: Option<&Timespec>) -> io::Result<bool> {
        Ok(retry_on_intr(|| poll(&mut [PollFd::new(&self.fd, events)], timeout))? > 0)
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.blocking(PollFlags::IN, || rustix::io::read(&self.fd, &mut *buffer))
        {
            // How a socket ends when its client leaves with replies unread.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => 0,
            outcome => outcome?,
        };
        if count >= DEFAULT_CAPACITY {
            self.grow();
        }
        Ok(count)
    }
}
