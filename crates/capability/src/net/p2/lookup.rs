//! `wasi:sockets/ip-name-lookup`.

use std::net::IpAddr;
use std::pin::Pin;
use std::vec;

use cubby_config::Host;
use futures::FutureExt;
use futures::future::{MaybeDone, maybe_done};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::{self, ResolveAddressStream};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::p2::{DynPollable, Network, Pollable, SocketResult, subscribe};
use wasmtime_wasi::runtime::{AbortOnDropJoinHandle, spawn};

use super::NetView;
use crate::net::Net;
use crate::net::tcp::LookupError;

type Answer = Result<vec::IntoIter<IpAddr>, ErrorCode>;

/// What the table holds where the bindings speak of wasmtime's `ResolveAddressStream`.
struct Lookup(MaybeDone<AbortOnDropJoinHandle<Answer>>);

impl Lookup {
    fn start(net: &Net, name: &str) -> Result<Self, ErrorCode> {
        let host = super::host_named(name).ok_or(ErrorCode::InvalidArgument)?;
        if let Host::Address(address) = host {
            return Ok(Self(MaybeDone::Done(Ok(vec![address].into_iter()))));
        }
        let lookup = net.look_up(host)?;
        let answer = async { Ok(lookup.await?.into_iter()) };
        Ok(Self(maybe_done(spawn(answer))))
    }

    fn next_address(&mut self) -> Result<Option<IpAddr>, ErrorCode> {
        (&mut self.0).now_or_never();
        match Pin::new(&mut self.0).output_mut() {
            Some(Ok(addresses)) => Ok(addresses.next()),
            Some(Err(code)) => Err(*code),
            None => Err(ErrorCode::WouldBlock),
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Lookup {
    async fn ready(&mut self) {
        (&mut self.0).await;
    }
}

impl From<LookupError> for ErrorCode {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Denied => Self::AccessDenied,
            LookupError::TooManyOpen => Self::NewSocketLimit,
            LookupError::Unresolvable => Self::NameUnresolvable,
        }
    }
}

fn retyped<A: 'static, B: 'static>(handle: Resource<A>) -> Resource<B> {
    if handle.owned() {
        Resource::new_own(handle.rep())
    } else {
        Resource::new_borrow(handle.rep())
    }
}

impl ip_name_lookup::Host for NetView<'_> {
    fn resolve_addresses(
        &mut self,
        _: Resource<Network>,
        name: String,
    ) -> SocketResult<Resource<ResolveAddressStream>> {
        let lookup = Lookup::start(&self.ctx.net, &name)?;
        Ok(retyped(self.table.push(lookup)?))
    }
}

impl ip_name_lookup::HostResolveAddressStream for NetView<'_> {
    fn resolve_next_address(
        &mut self,
        stream: Resource<ResolveAddressStream>,
    ) -> SocketResult<Option<IpAddress>> {
        let lookup: &mut Lookup = self.table.get_mut(&retyped(stream))?;
        Ok(lookup.next_address()?.map(IpAddress::from))
    }

    fn subscribe(
        &mut self,
        stream: Resource<ResolveAddressStream>,
    ) -> wasmtime::Result<Resource<DynPollable>> {
        subscribe::<Lookup>(self.table, retyped(stream))
    }

    fn drop(&mut self, stream: Resource<ResolveAddressStream>) -> wasmtime::Result<()> {
        self.table.delete::<Lookup>(retyped(stream))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_needs_no_grant_and_no_query() {
        let mut lookup = Lookup::start(&Net::default(), "::1").unwrap();
        assert_eq!(lookup.next_address(), Ok("::1".parse().ok()));
    }
}
