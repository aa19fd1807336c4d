//! `wasi:sockets/ip-name-lookup` for granted names only: a query carries its name to whoever runs
//! the domain, and so could carry data.

use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::vec;

use cubby_config::Host;
use futures::FutureExt;
use futures::future::{MaybeDone, maybe_done};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::{self, ResolveAddressStream};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::p2::{DynPollable, Network, Pollable, SocketResult, subscribe};
use wasmtime_wasi::runtime::{AbortOnDropJoinHandle, spawn};

use crate::net::grants::no_lookup;
use crate::net::resolver::ResolveError;
use crate::net::{Net, NetView};

type Answer = Result<vec::IntoIter<IpAddr>, ErrorCode>;

/// What the table holds where the bindings speak of wasmtime's `ResolveAddressStream`.
struct Lookup(MaybeDone<AbortOnDropJoinHandle<Answer>>);

impl Lookup {
    fn start(net: &mut Net, name: &str) -> Result<Self, ErrorCode> {
        let host = super::host_named(name).ok_or(ErrorCode::InvalidArgument)?;
        if let Host::Address(address) = host {
            return Ok(Self(MaybeDone::Done(Ok(vec![address].into_iter()))));
        }
        let (rules, call_log) = (Arc::clone(&net.access.rules), net.access.call_log.clone());
        let reach = rules.grants.check_lookup(&host).map_err(|refusal| {
            call_log.refused(refusal);
            ErrorCode::AccessDenied
        })?;
        let slot = net.access.take_slot().ok_or(ErrorCode::NewSocketLimit)?;
        let resolved = Arc::clone(net.resolved.get_or_insert_default());
        Ok(Self(maybe_done(spawn(async move {
            let _slot = slot;
            match rules.resolver.resolve(&host, reach).await {
                Ok(addresses) => {
                    resolved.note(&host, &addresses);
                    Ok(addresses.into_iter())
                }
                Err(ResolveError::NotPublic) => {
                    call_log.refused(no_lookup(&host));
                    Err(ErrorCode::AccessDenied)
                }
                Err(ResolveError::Failed(_)) => Err(ErrorCode::NameUnresolvable),
            }
        }))))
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
        Ok(retyped(self.table.push(Lookup::start(self.net, &name)?)?))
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
    use crate::net::{NetRules, grants, resolver};
    use cubby_model::CallLog;

    /// The fake resolver panics if a name that it does not know gets as far as a query.
    async fn first_address(entries: &[&str], name: &str) -> Result<String, ErrorCode> {
        let mut rules = NetRules::default();
        rules.grants = grants::tests::grants(entries);
        rules.resolver = resolver::tests::fake();
        let mut net = Net::new(Arc::new(rules), 0, false, CallLog::default());
        let mut lookup = Lookup::start(&mut net, name)?;
        lookup.ready().await;
        Ok(lookup.next_address()?.unwrap().to_string())
    }

    #[tokio::test]
    async fn no_query_is_made_for_a_name_without_a_tcp_entry() {
        let entries = &["*", "web.test", "tcp://public.test:1"];
        for name in ["web.test", "stolen-data.public.test"] {
            assert_eq!(
                first_address(entries, name).await,
                Err(ErrorCode::AccessDenied)
            );
        }
        assert_eq!(
            first_address(entries, "PUBLIC.test.").await.unwrap(),
            "1.2.3.4"
        );
        assert_eq!(first_address(entries, "::1").await.unwrap(), "::1");
    }

    #[tokio::test]
    async fn a_wildcard_learns_no_private_address() {
        let entries = &["tcp://*.test:1"];
        assert_eq!(
            first_address(entries, "mixed.test").await.unwrap(),
            "1.2.3.5"
        );
        assert_eq!(
            first_address(entries, "private.test").await,
            Err(ErrorCode::AccessDenied)
        );
    }
}
