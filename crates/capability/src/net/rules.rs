//! What all calls of one plugin share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cubby_config::{Home, NetRule, Origin, PluginConfig};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Url;

use super::MAX_OPEN_PER_PLUGIN;
use super::grants::{NetGrants, Reach};
use super::http::{Credentials, Pool};
use super::resolver::Resolver;

/// A plugin's grants, and the connections made under them. New grants get new `NetRules`, so no
/// connection outlasts its grant.
pub struct NetRules {
    pub(super) grants: NetGrants,
    pub(super) credentials: BTreeMap<Origin, Arc<Credentials>>,
    pub(super) resolver: Resolver,
    pub(super) permits: Arc<Semaphore>,
    pub(super) tcp_ca: Option<PathBuf>,
    /// One for each [`Reach`], so that no request goes over a connection that it could not have opened.
    pools: [Mutex<Option<Arc<Pool>>>; 2],
}

impl Default for NetRules {
    fn default() -> Self {
        Self {
            grants: NetGrants::default(),
            credentials: BTreeMap::new(),
            resolver: Resolver::system(),
            permits: Arc::new(Semaphore::new(MAX_OPEN_PER_PLUGIN)),
            tcp_ca: None,
            pools: Default::default(),
        }
    }
}

impl NetRules {
    pub fn new(config: &PluginConfig, home: &Home) -> Self {
        Self {
            tcp_ca: config.tcp_ca.clone(),
            grants: NetGrants::new(&config.net),
            credentials: Credentials::by_origin(config, home),
            ..Self::default()
        }
    }

    /// Whether the plugin may have a client load `url`, which may be a pattern of a content
    /// security policy such as `https://*.example.com`. Only network addresses can be allowed.
    pub fn allows_url(&self, url: &str) -> bool {
        entry_for(url).is_some_and(|wanted| self.grants.cover(&wanted))
    }

    /// The pool keeps idle connections to any number of hosts, so a crowded one is let go.
    pub(super) fn pool(&self, reach: Reach) -> Arc<Pool> {
        let mut pool = self.pools[reach as usize].lock();
        pool.take_if(|pool| pool.open_connections() > MAX_OPEN_PER_PLUGIN);
        let new = || Arc::new(Pool::new(self.grants.clone(), reach, self.resolver.clone()));
        Arc::clone(pool.get_or_insert_with(new))
    }
}

/// The `net` entry that would allow a client to load `text`.
pub fn entry_for(text: &str) -> Option<NetRule> {
    // Parsers differ on these, and in a policy they would start another source.
    let is_ambiguous = |c: char| c.is_whitespace() || c.is_control() || "\\;".contains(c);
    if text.contains(is_ambiguous) {
        return None;
    }
    let url = Url::parse(text).ok()?;
    let scheme = match url.scheme() {
        "https" | "wss" => "https",
        "http" | "ws" => "http",
        _ => return None,
    };
    format!("{scheme}://{}", url.authority()).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::grants::tests::grants;

    #[test]
    fn an_address_for_the_client_to_load_is_held_to_the_grants() {
        for (entry, url, allowed) in [
            ("a.test", "https://A.test:443/icon.png?x#y", true),
            ("a.test", "wss://a.test", true),
            ("a.test", "http://a.test/", false),
            ("a.test", "https://a.test@b.test/", false),
            ("a.test", "https://a.test\\@b.test/", false),
            ("a.test", "https://a.test/ https://b.test", false),
            ("a.test", "https://*.a.test", false),
            ("*.a.test", "https://*.b.a.test", true),
            ("*.a.test", "https://*", false),
            ("*", "https://a.test/", true),
            ("*", "http://2130706433/", false),
            ("*", "http://localhost:3000/", false),
            ("*", "file:///etc/passwd", false),
        ] {
            let rules = NetRules {
                grants: grants(&[entry]),
                ..NetRules::default()
            };
            assert_eq!(rules.allows_url(url), allowed, "{entry} and {url}");
        }
    }
}
