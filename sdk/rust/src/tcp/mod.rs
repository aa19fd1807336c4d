//! A TCP connection that can turn to TLS. It needs a `tcp://` entry in `net`.
//!
//! ```no_run
//! # use std::io::Write;
//! # fn main() -> cubby_sdk::Result<()> {
//! let mut stream = cubby_sdk::tcp::Stream::connect("db.example.com", 6380)?.start_tls()?;
//! stream.write_all(b"PING\r\n")?;
//! stream.flush()?;
//! # Ok(())
//! # }
//! ```

#[cfg_attr(target_family = "wasm", path = "wasi.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod system;

use std::{
    io::{self, Read, Write},
    net::ToSocketAddrs,
    time::Duration,
};

use crate::{Explain, Result};

/// For each address of a host, so that a dead one leaves time for the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Reads and writes block. Call `flush` before you wait for a reply.
pub struct Stream {
    host: String,
    connection: system::Connection,
}

impl Stream {
    /// `host` is a name, or an address without brackets.
    pub fn connect(host: &str, port: u16) -> Result<Self> {
        let addresses = (host, port).to_socket_addrs();
        let mut connection = Err(io::ErrorKind::NotFound.into());
        for address in addresses.explain(format_args!("Can't look up {host}"))? {
            connection = connection.or_else(|_| system::connect(address, CONNECT_TIMEOUT));
        }
        Ok(Self {
            host: host.to_owned(),
            connection: connection.explain(format_args!("Can't connect to {host}, port {port}"))?,
        })
    }

    /// Goes on in TLS, which cubby runs. It checks that the certificate is for the host, and is
    /// signed by a root of the system or of the plugin's `tcp_ca`.
    pub fn start_tls(self) -> Result<Self> {
        let Self { host, connection } = self;
        let secured = system::start_tls(connection, &host);
        let connection = secured.explain(format_args!("Can't start TLS with {host}"))?;
        Ok(Self { host, connection })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.connection.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.connection.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.connection.flush()
    }
}
