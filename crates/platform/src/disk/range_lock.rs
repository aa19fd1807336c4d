//! Locks on bytes of a file. They belong to an open handle, and contend with the POSIX locks of
//! other programs.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

#[derive(Clone, Copy)]
pub enum RangeLock {
    Shared,
    Exclusive,
    None,
}

/// False if another handle's lock is in the way. A `length` of 0 has no end.
pub fn lock_range(file: &File, lock: RangeLock, start: i64, length: i64) -> io::Result<bool> {
    let range = libc::flock {
        l_type: match lock {
            RangeLock::Shared => libc::F_RDLCK as _,
            RangeLock::Exclusive => libc::F_WRLCK as _,
            RangeLock::None => libc::F_UNLCK as _,
        },
        l_whence: libc::SEEK_SET as _,
        l_start: start as _,
        l_len: length as _,
        l_pid: 0,
    };
    #[expect(unsafe_code)]
    // SAFETY: the descriptor is open, and this command only reads the one `flock`.
    if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &raw const range) } != -1 {
        return Ok(true);
    }
    match io::Error::last_os_error() {
        error if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
        error => Err(error),
    }
}
