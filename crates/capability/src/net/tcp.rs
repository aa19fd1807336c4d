//! Raw connections: outgoing TCP to `tcp://` entries, and the lookups that they need.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

use cubby_config::{Host, Origin};
use cubby_model::Refusal;
use parking_lot::Mutex;

use super::Net;
use super::grants::{NetGrants, no_lookup, not_public};
use super::resolver::ResolveError;

/// The names that a call has looked up, under each address that it was given for them.
#[derive(Default)]
pub struct Resolved(Mutex<BTreeSet<(IpAddr, Host)>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupError {
    Denied,
    TooManyOpen,
    Unresolvable,
}

impl Net {
    /// For granted names only: a query carries its name to whoever runs the domain, and so could
    /// carry data.
    pub(super) fn look_up(
        &self,
        host: Host,
    ) -> Result<impl Future<Output = Result<Vec<IpAddr>, LookupError>> + use<>, LookupError> {
        let reach = self.rules.grants.check_lookup(&host).map_err(|refusal| {
            self.call_log.refused(refusal);
            LookupError::Denied
        })?;
        let permit = self.take_permit().ok_or(LookupError::TooManyOpen)?;
        let net = self.clone();
        Ok(async move {
            let _permit = permit;
            match net.rules.resolver.resolve(&host, reach).await {
                Ok(addresses) => {
                    net.resolved.note(&host, &addresses);
                    Ok(addresses)
                }
                Err(ResolveError::NotPublic) => {
                    net.call_log.refused(no_lookup(&host));
                    Err(LookupError::Denied)
                }
                Err(ResolveError::Failed(_)) => Err(LookupError::Unresolvable),
            }
        })
    }

    /// Whether a socket may connect to `address`. Either answer goes in the call's log.
    pub(super) fn admit_connection(&self, address: SocketAddr) -> bool {
        (self.resolved.granted(&self.rules.grants, address))
            .map(|origin| self.call_log.reached(origin.to_string()))
            .map_err(|refusal| self.call_log.refused(refusal))
            .is_ok()
    }

    /// For any other use of a socket.
    pub(super) fn refuse_socket(&self, action: &str) {
        let why = "A plugin can only make HTTP requests and outgoing TCP connections.";
        let refusal = Refusal::never(action.to_owned(), why);
        self.call_log.refused(refusal);
    }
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
    use crate::net::{NetRules, resolver};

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

    /// The fake resolver panics if a name that it does not know gets as far as a query.
    async fn first_address(entries: &[&str], name: &str) -> Result<String, LookupError> {
        let mut rules = NetRules::default();
        rules.grants = grants(entries);
        rules.resolver = resolver::tests::fake();
        let net = Net::new(rules.into(), 0, false, Default::default());
        Ok(net.look_up(name.parse().unwrap())?.await?[0].to_string())
    }

    #[tokio::test]
    async fn no_query_is_made_for_a_name_without_a_tcp_entry() {
        let entries = &["*", "web.test", "tcp://public.test:1"];
        for name in ["web.test", "stolen-data.public.test"] {
            assert_eq!(first_address(entries, name).await, Err(LookupError::Denied));
        }
        assert_eq!(
            first_address(entries, "PUBLIC.test.").await.unwrap(),
            "1.2.3.4"
        );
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
            Err(LookupError::Denied)
        );
    }
}
