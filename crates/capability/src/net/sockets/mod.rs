//! `wasi:sockets`: outgoing TCP to `tcp://` entries, and nothing else.
//!
//! wasmtime runs a socket once it exists. Making one and looking up names are done here.

mod lookup;
mod session;
mod tls;

use std::collections::BTreeSet;
use std::future::ready;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use cubby_config::{Host, Origin};
use cubby_model::{CallLog, Refusal};
use parking_lot::Mutex;
use wasmtime::component::{HasData, Linker, Resource};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::bindings::sockets::network::{self, ErrorCode, IpAddressFamily};
use wasmtime_wasi::p2::bindings::sockets::{
    instance_network, ip_name_lookup, tcp, tcp_create_socket, udp, udp_create_socket,
};
use wasmtime_wasi::p2::{Network, SocketError, SocketResult, TcpSocket, UdpSocket};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSockets, WasiSocketsCtxView};

use super::grants::{NetGrants, not_public};
use super::{HasNet, NetView};

/// The names that a call has looked up, under each address that it was given for them.
#[derive(Default)]
pub struct Resolved(Mutex<BTreeSet<(IpAddr, Host)>>);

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
    ip_name_lookup::add_to_linker::<T, Own>(linker, T::net)?;
    tls::link(linker)
}

/// WASI writes an IPv6 address without brackets.
fn host_named(name: &str) -> Option<Host> {
    match name.parse::<Ipv6Addr>() {
        Ok(address) => Some(IpAddr::from(address).into()),
        Err(_) => name.parse().ok(),
    }
}

impl<'a> NetView<'a> {
    /// wasmtime's own implementation, with a context that allows nothing.
    fn into_stock(self) -> WasiSocketsCtxView<'a> {
        WasiSocketsCtxView {
            ctx: self.net.sockets.get_or_insert_default(),
            table: self.table,
        }
    }

    fn stock(&mut self) -> WasiSocketsCtxView<'_> {
        let (net, table) = (&mut *self.net, &mut *self.table);
        NetView { net, table }.into_stock()
    }
}

impl tcp_create_socket::Host for NetView<'_> {
    fn create_tcp_socket(&mut self, family: IpAddressFamily) -> SocketResult<Resource<TcpSocket>> {
        let access = &mut self.net.access;
        let slot = access.take_slot().ok_or(ErrorCode::NewSocketLimit)?;
        let (grants, call_log) = (access.rules.grants.clone(), access.call_log.clone());
        let resolved = Arc::clone(self.net.resolved.get_or_insert_default());
        // The socket keeps its check, and with it the slot, until it is dropped.
        let mut context = WasiCtxBuilder::new()
            .allow_tcp(true)
            .socket_addr_check(move |address, purpose| {
                let _ = &slot;
                let verdict = check(&grants, &resolved, &call_log, address, purpose);
                Box::pin(ready(verdict.map_err(|why| call_log.refused(why)).is_ok()))
            })
            .build();
        let (ctx, table) = (context.sockets(), &mut *self.table);
        WasiSocketsCtxView { ctx, table }.create_tcp_socket(family)
    }
}

impl udp_create_socket::Host for NetView<'_> {
    async fn create_udp_socket(&mut self, _: IpAddressFamily) -> SocketResult<Resource<UdpSocket>> {
        self.net
            .access
            .call_log
            .refused(outgoing_tcp_only("use UDP"));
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

fn check(
    grants: &NetGrants,
    resolved: &Resolved,
    call_log: &CallLog,
    address: SocketAddr,
    purpose: SocketAddrUse,
) -> Result<(), Refusal> {
    match purpose {
        SocketAddrUse::TcpConnect => {
            call_log.reached(resolved.granted(grants, address)?.to_string());
            Ok(())
        }
        // Connecting binds like this.
        SocketAddrUse::TcpBind if address.ip().is_unspecified() && address.port() == 0 => Ok(()),
        _ => Err(outgoing_tcp_only("listen for connections")),
    }
}

fn outgoing_tcp_only(action: &str) -> Refusal {
    let why = "A plugin can only make HTTP requests and outgoing TCP connections.";
    Refusal::never(action.to_owned(), why)
}

impl Resolved {
    /// Past this, earlier lookups are forgotten and have to be made again.
    const MAX_ENTRIES: usize = 4096;

    fn note(&self, name: &Host, addresses: &[IpAddr]) {
        let mut entries = self.0.lock();
        if entries.len() >= Self::MAX_ENTRIES {
            entries.clear();
        }
        entries.extend(addresses.iter().map(|&address| (address, name.clone())));
    }

    /// The granted origin that `address` stands for: itself, or a name that resolved to it.
    fn granted(&self, grants: &NetGrants, address: SocketAddr) -> Result<Origin, Refusal> {
        let (literal, ip) = (Origin::tcp(address), address.ip().to_canonical());
        let mut refusal = match grants.check(&literal) {
            Ok(_) => return Ok(literal),
            Err(refusal) => refusal,
        };
        for (_, name) in self.0.lock().iter().filter(|(found, _)| *found == ip) {
            let origin = Origin {
                host: name.clone(),
                ..literal
            };
            refusal = match grants.check(&origin) {
                Ok(reach) if reach.admits(ip) => return Ok(origin),
                Ok(_) => not_public(&origin),
                Err(refusal) => refusal,
            };
        }
        Err(refusal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::grants::tests::grants;

    #[test]
    fn an_address_is_reached_only_through_a_name_granted_on_that_port() {
        let grants = grants(&["tcp://db.test:5432", "tcp://*.test:22"]);
        let resolved = Resolved::default();
        let connect = |address: &str| match resolved.granted(&grants, address.parse().unwrap()) {
            Ok(origin) => origin.to_string(),
            Err(refusal) => format!("may not {}", refusal.action),
        };
        assert_eq!(
            connect("10.0.0.1:5432"),
            "may not connect to tcp://10.0.0.1:5432"
        );

        resolved.note(&"db.test".parse().unwrap(), &[[10, 0, 0, 1].into()]);
        assert_eq!(connect("10.0.0.1:5432"), "tcp://db.test:5432");
        assert_eq!(
            connect("10.0.0.2:5432"),
            "may not connect to tcp://10.0.0.2:5432"
        );
        assert_eq!(
            connect("10.0.0.1:80"),
            "may not connect to tcp://db.test:80"
        );
        assert!(connect("10.0.0.1:22").ends_with("only public addresses"));
    }
}
