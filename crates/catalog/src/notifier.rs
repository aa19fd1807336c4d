//! What running plugins tell the catalog, at a bounded rate, and what other replicas do.

use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock, Weak};

use cubby_backend::Announcer;
use cubby_model::{CallLog, Caller, Change, ListKind, Listing, PluginName, ResourceUpdate};
use cubby_store::Notice;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::{Catalog, ListingRun, vet};

const UPDATES_A_SECOND: NonZeroU32 = NonZeroU32::new(256).unwrap();

pub(super) struct ChangeNotifier {
    catalog: Weak<Catalog>,
    plugin: PluginName,
    updates: OnceLock<DefaultDirectRateLimiter>,
}

impl ChangeNotifier {
    pub(super) fn new(catalog: Weak<Catalog>, plugin: PluginName) -> Self {
        Self {
            catalog,
            plugin,
            updates: OnceLock::new(),
        }
    }
}

impl Announcer for ChangeNotifier {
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
            let update = ResourceUpdate {
                caller: caller.to_string().into(),
                plugin: self.plugin.clone(),
                uri: uri.into(),
            };
            catalog.store.tell(Notice::Resource(update.clone()));
            catalog.announce(Change::Resource(update));
        }
    }

    fn list_changed(&self, kind: ListKind) {
        if let Some(catalog) = self.catalog.upgrade() {
            // Repeats merge, and the watcher takes them up at its own pace.
            catalog.relist.lock().insert((self.plugin.clone(), kind));
            catalog.disturbed.notify_one();
        }
    }

    fn relisted(&self, listing: Listing) {
        if let (Some(catalog), Ok(listing)) = (self.catalog.upgrade(), vet::listing(listing)) {
            (catalog.scanner.lock()).relist(&catalog, &self.plugin, self, listing);
        }
    }

    fn record_listing(&self, call_log: &CallLog) {
        if let Some(catalog) = self.catalog.upgrade() {
            let snapshot = catalog.snapshot();
            let plugin = snapshot.plugins.get(&self.plugin);
            catalog.record(ListingRun {
                plugin: &self.plugin,
                digest: plugin.map_or("", |plugin| &plugin.digest),
                call_log,
                failure: None,
            });
        }
    }
}

/// Passes on what plugins announce on other replicas. Their tools and prompts can't differ from
/// those here because of a call, as a plugin describes itself without its state.
pub(super) async fn relay(catalog: Arc<Catalog>, mut notices: Receiver<Notice>) {
    loop {
        catalog.announce(match notices.recv().await {
            Ok(Notice::Resource(update)) => Change::Resource(update),
            Ok(Notice::ResourceList) => Change::List(ListKind::Resources),
            Ok(Notice::Missed) | Err(RecvError::Lagged(_)) => Change::Resources,
            Ok(_) => continue,
            Err(RecvError::Closed) => return,
        });
    }
}
