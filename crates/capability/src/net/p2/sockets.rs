//! `wasi:sockets`. wasmtime runs a socket once it exists, and asks here about each address.

use std::future::ready;

use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::bindings::sockets::network::{self, ErrorCode, IpAddressFamily};
use wasmtime_wasi::p2::bindings::sockets::tcp_create_socket::Host;
use wasmtime_wasi::p2::bindings::sockets::{instance_network, tcp, udp};
use wasmtime_wasi::p2::{SocketResult, TcpSocket, UdpSocket};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSockets, WasiSocketsCtxView};

use super::{HasNet, NetView};

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    network::add_to_linker::<T, WasiSockets>(linker, &network::LinkOptions::default(), view)?;
    instance_network::add_to_linker::<T, WasiSockets>(linker, view)?;
    tcp::add_to_linker::<T, WasiSockets>(linker, view)?;
    udp::add_to_linker::<T, WasiSockets>(linker, view)?;
    let mut instance = linker.instance("wasi:sockets/tcp-create-socket@0.2.12")?;
    instance.func_wrap("create-tcp-socket", |mut store, (family,)| {
        Ok((match create_tcp(store.data_mut().net(), family) {
            Ok(socket) => Ok(socket),
            Err(error) => Err(error.downcast()?),
        },))
    })?;
    let mut instance = linker.instance("wasi:sockets/udp-create-socket@0.2.12")?;
    instance.func_wrap("create-udp-socket", |mut store, _: (IpAddressFamily,)| {
        store.data_mut().net().ctx.net.refuse_socket("use UDP");
        Ok((Err::<Resource<UdpSocket>, _>(ErrorCode::AccessDenied),))
    })
}

/// wasmtime's own implementation, with a context that allows nothing.
fn view<T: HasNet>(data: &mut T) -> WasiSocketsCtxView<'_> {
    let NetView { ctx, table } = data.net();
    let ctx = &mut ctx.sockets;
    WasiSocketsCtxView { ctx, table }
}

fn create_tcp(view: NetView<'_>, family: IpAddressFamily) -> SocketResult<Resource<TcpSocket>> {
    let net = view.ctx.net.clone();
    let permit = net.take_permit().ok_or(ErrorCode::NewSocketLimit)?;
    // The socket keeps its check, and with it the permit, until it is dropped.
    let mut context = WasiCtxBuilder::new()
        .allow_tcp(true)
        .socket_addr_check(move |address, purpose| {
            let _ = &permit;
            Box::pin(ready(match purpose {
                SocketAddrUse::TcpConnect => net.admit_connection(address),
                // Connecting binds like this.
                SocketAddrUse::TcpBind if address.ip().is_unspecified() && address.port() == 0 => {
                    true
                }
                _ => {
                    net.refuse_socket("listen for connections");
                    false
                }
            }))
        })
        .build();
    let (ctx, table) = (context.sockets(), view.table);
    WasiSocketsCtxView { ctx, table }.create_tcp_socket(family)
}
