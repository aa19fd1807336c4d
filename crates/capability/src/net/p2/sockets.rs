//! `wasi:sockets`. wasmtime runs a socket once it exists, and asks here about each address.

use std::future::ready;

use wasmtime::component::{HasData, Linker, Resource};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::bindings::sockets::network::{self, ErrorCode, IpAddressFamily};
use wasmtime_wasi::p2::bindings::sockets::{
    instance_network, ip_name_lookup, tcp, tcp_create_socket, udp, udp_create_socket,
};
use wasmtime_wasi::p2::{Network, SocketError, SocketResult, TcpSocket, UdpSocket};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSockets, WasiSocketsCtxView};

use super::{HasNet, NetView};

struct Own;

impl HasData for Own {
    type Data<'a> = NetView<'a>;
}

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let stock: fn(&mut T) -> WasiSocketsCtxView<'_> = |data| data.net().into_stock();
    network::add_to_linker::<T, WasiSockets>(linker, &network::LinkOptions::default(), stock)?;
    instance_network::add_to_linker::<T, WasiSockets>(linker, stock)?;
    tcp::add_to_linker::<T, WasiSockets>(linker, stock)?;
    udp::add_to_linker::<T, WasiSockets>(linker, stock)?;
    tcp_create_socket::add_to_linker::<T, Own>(linker, T::net)?;
    udp_create_socket::add_to_linker::<T, Own>(linker, T::net)?;
    ip_name_lookup::add_to_linker::<T, Own>(linker, T::net)
}

impl<'a> NetView<'a> {
    /// wasmtime's own implementation, with a context that allows nothing.
    fn into_stock(self) -> WasiSocketsCtxView<'a> {
        WasiSocketsCtxView {
            ctx: &mut self.ctx.sockets,
            table: self.table,
        }
    }

    fn stock(&mut self) -> WasiSocketsCtxView<'_> {
        let (ctx, table) = (&mut *self.ctx, &mut *self.table);
        NetView { ctx, table }.into_stock()
    }
}

impl tcp_create_socket::Host for NetView<'_> {
    fn create_tcp_socket(&mut self, family: IpAddressFamily) -> SocketResult<Resource<TcpSocket>> {
        let net = self.ctx.net.clone();
        let permit = net.take_permit().ok_or(ErrorCode::NewSocketLimit)?;
        // The socket keeps its check, and with it the permit, until it is dropped.
        let mut context = WasiCtxBuilder::new()
            .allow_tcp(true)
            .socket_addr_check(move |address, purpose| {
                let _ = &permit;
                Box::pin(ready(match purpose {
                    SocketAddrUse::TcpConnect => net.admit_connection(address),
                    // Connecting binds like this.
                    SocketAddrUse::TcpBind
                        if address.ip().is_unspecified() && address.port() == 0 =>
                    {
                        true
                    }
                    _ => {
                        net.refuse_socket("listen for connections");
                        false
                    }
                }))
            })
            .build();
        let (ctx, table) = (context.sockets(), &mut *self.table);
        WasiSocketsCtxView { ctx, table }.create_tcp_socket(family)
    }
}

impl udp_create_socket::Host for NetView<'_> {
    async fn create_udp_socket(&mut self, _: IpAddressFamily) -> SocketResult<Resource<UdpSocket>> {
        self.ctx.net.refuse_socket("use UDP");
        Err(ErrorCode::AccessDenied.into())
    }
}

impl network::Host for NetView<'_> {
    fn convert_error_code(&mut self, error: SocketError) -> wasmtime::Result<ErrorCode> {
        self.stock().convert_error_code(error)
    }

    fn network_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.stock().network_error_code(error)
    }
}

impl network::HostNetwork for NetView<'_> {
    fn drop(&mut self, network: Resource<Network>) -> wasmtime::Result<()> {
        network::HostNetwork::drop(&mut self.stock(), network)
    }
}
