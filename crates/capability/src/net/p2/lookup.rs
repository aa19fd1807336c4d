//! `wasi:sockets/ip-name-lookup`.

use std::net::IpAddr;
use std::pin::Pin;
use std::vec;

use cubby_config::Host;
use futures::FutureExt;
use futures::future::{MaybeDone, maybe_done};
use wasmtime::component::{Linker, Resource, ResourceType};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::p2::{Network, Pollable, subscribe};
use wasmtime_wasi::runtime::{AbortOnDropJoinHandle, spawn};

use super::HasNet;
use crate::net::Net;
use crate::net::tcp::LookupError;

type Answer = Result<vec::IntoIter<IpAddr>, ErrorCode>;

/// A `resolve-address-stream`.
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

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let mut instance = linker.instance("wasi:sockets/ip-name-lookup@0.2.12")?;
    let host_type = ResourceType::host::<Lookup>();
    instance.resource("resolve-address-stream", host_type, |mut store, rep| {
        let table = store.data_mut().net().table;
        Ok(table.delete(Resource::<Lookup>::new_own(rep)).map(drop)?)
    })?;
    instance.func_wrap("resolve-addresses", |mut store, params| {
        let (_, name): (Resource<Network>, String) = params;
        let view = store.data_mut().net();
        Ok((match Lookup::start(&view.ctx.net, &name) {
            Ok(lookup) => Ok(view.table.push(lookup)?),
            Err(code) => Err(code),
        },))
    })?;
    let name = "[method]resolve-address-stream.resolve-next-address";
    instance.func_wrap(name, |mut store, (stream,)| {
        let lookup: &mut Lookup = store.data_mut().net().table.get_mut(&stream)?;
        Ok((lookup.next_address().map(|it| it.map(IpAddress::from)),))
    })?;
    let name = "[method]resolve-address-stream.subscribe";
    instance.func_wrap(name, |mut store, (stream,)| {
        Ok((subscribe::<Lookup>(store.data_mut().net().table, stream)?,))
    })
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
