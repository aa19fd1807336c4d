//! A connection over `wasi:sockets` and `wasi:tls`. `std::net` hides the streams that TLS takes.

use std::{
    io::{self, Read, Write},
    net::SocketAddr,
    time::Duration,
};

use wasip2::{
    clocks::monotonic_clock,
    io::{
        poll::poll,
        streams::{InputStream, OutputStream},
    },
    sockets::{
        instance_network::instance_network,
        network::{
            ErrorCode, IpAddressFamily, IpSocketAddress, Ipv4SocketAddress, Ipv6SocketAddress,
        },
        tcp::TcpSocket,
        tcp_create_socket::create_tcp_socket,
    },
};

use self::bindings::wasi::tls::types::{ClientConnection, ClientHandshake};
use crate::streams;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({
        path: "src/tcp/tls.wit",
        with: {
            "wasi:io/error@0.2.1": wasip2::io::error,
            "wasi:io/poll@0.2.1": wasip2::io::poll,
            "wasi:io/streams@0.2.1": wasip2::io::streams,
            "wasi:tls/types@0.2.0-draft": generate,
        },
    });
}

pub struct Connection {
    // A child has to be dropped before its parent, so the streams come first.
    input: InputStream,
    output: OutputStream,
    _tls: Option<ClientConnection>,
    socket: TcpSocket,
}

pub fn connect(address: SocketAddr, timeout: Duration) -> io::Result<Connection> {
    let (family, address) = lower(address);
    let socket = create_tcp_socket(family).map_err(explain)?;
    (socket.start_connect(&instance_network(), address)).map_err(explain)?;
    let deadline = monotonic_clock::subscribe_duration(timeout.as_nanos() as u64);
    let (input, output) = loop {
        match socket.finish_connect() {
            Err(ErrorCode::WouldBlock) if deadline.ready() => {
                return Err(io::ErrorKind::TimedOut.into());
            }
            Err(ErrorCode::WouldBlock) => poll(&[&socket.subscribe(), &deadline]),
            streams => break streams.map_err(explain)?,
        };
    };
    Ok(Connection {
        input,
        output,
        _tls: None,
        socket,
    })
}

pub fn start_tls(plain: Connection, host: &str) -> io::Result<Connection> {
    let pending = ClientHandshake::finish(ClientHandshake::new(host, plain.input, plain.output));
    pending.subscribe().block();
    let outcome = pending.get().expect("it is ready");
    let (tls, input, output) = outcome
        .expect("it is taken once")
        .map_err(|error| io::Error::other(error.to_debug_string()))?;
    Ok(Connection {
        input,
        output,
        _tls: Some(tls),
        socket: plain.socket,
    })
}

fn lower(address: SocketAddr) -> (IpAddressFamily, IpSocketAddress) {
    match address {
        SocketAddr::V4(address) => (
            IpAddressFamily::Ipv4,
            IpSocketAddress::Ipv4(Ipv4SocketAddress {
                port: address.port(),
                address: address.ip().octets().into(),
            }),
        ),
        SocketAddr::V6(address) => (
            IpAddressFamily::Ipv6,
            IpSocketAddress::Ipv6(Ipv6SocketAddress {
                port: address.port(),
                flow_info: address.flowinfo(),
                address: address.ip().segments().into(),
                scope_id: address.scope_id(),
            }),
        ),
    }
}

fn explain(code: ErrorCode) -> io::Error {
    io::Error::other(code.name().replace('-', " "))
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        streams::read(&self.input, buffer, |_| None)
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Write::write(&mut self.output, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Write::flush(&mut self.output)
    }
}
