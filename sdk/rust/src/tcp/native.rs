//! Under `cargo test`: a real connection, and no TLS.

use std::{io, net::SocketAddr, time::Duration};

pub type Connection = std::net::TcpStream;

pub fn connect(address: SocketAddr, timeout: Duration) -> io::Result<Connection> {
    Connection::connect_timeout(&address, timeout)
}

pub fn start_tls(_: Connection, _: &str) -> io::Result<Connection> {
    Err(io::Error::other("only cubby provides it: use `cubby call`"))
}
