//! From a granted host to the addresses that it may stand for.

use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::Arc;

use cubby_config::Host;
use tokio::sync::Semaphore;

use super::grants::Reach;

/// A lookup blocks a thread and can't be cancelled, so a plugin gets only so many at once.
const LOOKUPS_AT_ONCE: usize = 8;

type LookUp = fn(&str) -> io::Result<Vec<IpAddr>>;

#[derive(Clone)]
pub struct Resolver {
    look_up: LookUp,
    permits: Arc<Semaphore>,
}

#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("the host has no public address")]
    NotPublic,
    #[error(transparent)]
    Failed(#[from] io::Error),
}

impl Resolver {
    pub fn system() -> Self {
        Self::new(|name| Ok((name, 0).to_socket_addrs()?.map(|at| at.ip()).collect()))
    }

    pub fn new(look_up: LookUp) -> Self {
        let permits = Arc::new(Semaphore::new(LOOKUPS_AT_ONCE));
        Self { look_up, permits }
    }

    /// The addresses within `reach`, of which there is at least one. The caller connects to these
    /// and never to the name, whose next answer could differ.
    pub async fn resolve(&self, host: &Host, reach: Reach) -> Result<Vec<IpAddr>, ResolveError> {
        let found = match host {
            Host::Address(address) => vec![*address],
            Host::Name(name) => self.ask(name.clone()).await?,
        };
        let admitted: Vec<_> = (found.iter().map(IpAddr::to_canonical))
            .filter(|&address| reach.admits(address))
            .collect();
        if admitted.is_empty() {
            return Err(ResolveError::NotPublic);
        }
        Ok(admitted)
    }

    async fn ask(&self, name: String) -> io::Result<Vec<IpAddr>> {
        let permit = Arc::clone(&self.permits).acquire_owned().await;
        let look_up = self.look_up;
        tokio::task::spawn_blocking(move || {
            let _permit = permit;
            look_up(&name)
        })
        .await?
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Knows a few names, and panics if it is asked for another.
    pub fn fake() -> Resolver {
        Resolver::new(|name| {
            let addresses: &[&str] = match name {
                "public.test" => &["1.2.3.4"],
                "here.test" => &["127.0.0.1"],
                "private.test" => &["10.0.0.1", "::ffff:127.0.0.1"],
                "mixed.test" => &["192.168.0.1", "1.2.3.5", "64:ff9b::a00:1"],
                _ => panic!("{name} was looked up"),
            };
            Ok(addresses.iter().map(|text| text.parse().unwrap()).collect())
        })
    }

    async fn resolve(name: &str, reach: Reach) -> String {
        format!("{:?}", fake().resolve(&name.parse().unwrap(), reach).await)
    }

    #[tokio::test]
    async fn a_name_under_a_wildcard_stands_for_its_public_addresses_only() {
        assert_eq!(resolve("mixed.test", Reach::Public).await, "Ok([1.2.3.5])");
        assert_eq!(
            resolve("private.test", Reach::Public).await,
            "Err(NotPublic)"
        );
        let named = resolve("private.test", Reach::Anywhere).await;
        assert_eq!(named, "Ok([10.0.0.1, 127.0.0.1])");
    }
}
