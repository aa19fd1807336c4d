//! The adapter for `wasi:http`, `wasi:sockets` and `wasi:tls` 0.2.

mod http;
mod lookup;
mod sockets;
mod tls;

use std::net::{IpAddr, Ipv6Addr};

use cubby_config::Host;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::sockets::WasiSocketsCtx;
use wasmtime_wasi_http::WasiHttpCtx;
use wasmtime_wasi_tls::{WasiTlsCtx, WasiTlsCtxBuilder};

use super::Net;

/// A call's network, with what wasmtime keeps beside it.
pub struct NetCtx {
    net: Net,
    http: WasiHttpCtx,
    sockets: WasiSocketsCtx,
    tls: WasiTlsCtx,
}

impl From<Net> for NetCtx {
    fn from(net: Net) -> Self {
        let provider = Box::new(net.clone());
        Self {
            net,
            http: WasiHttpCtx::new(),
            sockets: WasiSocketsCtx::default(),
            tls: WasiTlsCtxBuilder::new().provider(provider).build(),
        }
    }
}

pub struct NetView<'a> {
    pub ctx: &'a mut NetCtx,
    pub table: &'a mut ResourceTable,
}

/// The data of a store that has a network.
pub trait HasNet: Send + 'static {
    fn net(&mut self) -> NetView<'_>;
}

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    http::link(linker)?;
    sockets::link(linker)?;
    tls::link(linker)
}

/// WASI writes an IPv6 address without brackets.
fn host_named(name: &str) -> Option<Host> {
    match name.parse::<Ipv6Addr>() {
        Ok(address) => Some(IpAddr::from(address).into()),
        Err(_) => name.parse().ok(),
    }
}
