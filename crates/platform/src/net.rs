//! Listening sockets.

use std::io;
use std::net::TcpListener;

/// The standard library's backlog of 128 drops a burst. The system lowers this to its own most.
pub fn raise_backlog(listener: &TcpListener) -> io::Result<()> {
    Ok(rustix::net::listen(listener, i32::MAX)?)
}
