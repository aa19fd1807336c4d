//! What running plugins tell the catalog, at a bounded rate.

use std::num::NonZeroU32;
use std::sync::{OnceLock, Weak};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use super::Catalog;
use crate::capability::Announcer;
use crate::model::{Caller, Change, ListKind, PluginName};

const UPDATES_A_SECOND: NonZeroU32 = NonZeroU32::new(256).unwrap();

pub(super) struct Newsdesk {
    catalog: Weak<Catalog>,
    plugin: PluginName,
    updates: OnceLock<DefaultDirectRateLimiter>,
}

impl Newsdesk {
    pub(super) fn new(catalog: Weak<Catalog>, plugin: PluginName) -> Self {
        Self {
            catalog,
            plugin,
            updates: OnceLock::new(),
        }
    }
}

impl Announcer for Newsdesk {
    fn resource_updated(&self, caller: &Caller, uri: &str) {
        let updates = self
            .updates
            .get_or_init(|| RateLimiter::direct(Quota::per_second(UPDATES_A_SECOND)));
        if let Some(catalog) = self.catalog.upgrade()
            && updates.check().is_ok()
            && let Ok(owner) = catalog
                .snapshot()
                .seen_by(&Caller::Local)
                .template_owner(uri)
            && owner.is_none_or(|owner| owner.name == self.plugin)
        {
            catalog.announce(Change::Resource {
                caller: caller.clone(),
                uri: uri.into(),
            });
        }
    }

    fn list_changed(&self, kind: ListKind) {
        if let Some(catalog) = self.catalog.upgrade() {
            // Repeats merge, and the watcher takes them up at its own pace.
            catalog.relist.lock().insert((self.plugin.clone(), kind));
            catalog.disturbed.notify_one();
        }
    }
}
