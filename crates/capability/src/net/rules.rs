//! What all calls of one plugin share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cubby_config::{Home, Origin, PluginConfig};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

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

    /// The pool keeps idle connections to any number of hosts, so a crowded one is let go.
    pub(super) fn pool(&self, reach: Reach) -> Arc<Pool> {
        let mut pool = self.pools[reach as usize].lock();
        pool.take_if(|pool| pool.open_connections() > MAX_OPEN_PER_PLUGIN);
        let new = || Arc::new(Pool::new(self.grants.clone(), reach, self.resolver.clone()));
        Arc::clone(pool.get_or_insert_with(new))
    }
}
