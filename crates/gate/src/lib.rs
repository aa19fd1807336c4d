//! The only path to a plugin: may this request run now, what may leave with its reply, and the
//! record of both.

pub mod addresses;
mod admission;
pub mod approval;
pub mod audit;
mod cache;
mod context;
pub mod needs;
mod prompts;
mod questions;
mod reply;
mod resources;
mod routes;
mod subscriptions;
pub mod telemetry;
pub mod tokens;
mod tools;
mod watchdog;

use std::sync::Arc;

use cubby_catalog::{Catalog, Snapshot, SnapshotGuard};
use cubby_store::Store;
use tokio::sync::RwLock;

pub use self::addresses::held_label;
use self::admission::Admission;
use self::approval::Approvals;
use self::audit::Audit;
use self::cache::Cache;
pub use self::questions::{APPROVAL_KEY, ROOTS_KEY};
use self::routes::Routes;
use self::telemetry::Telemetry;
use self::watchdog::Watchdog;

pub struct Gate {
    catalog: Arc<Catalog>,
    admission: Arc<Admission>,
    approvals: Approvals,
    audit: Audit,
    cache: Cache,
    /// Keeps a local call that changes files in order with the others that use files.
    file_order: Arc<RwLock<()>>,
    routes: Routes,
    telemetry: Telemetry,
    watchdog: Watchdog,
}

impl Gate {
    pub fn new(catalog: Arc<Catalog>) -> Arc<Self> {
        Self::with_telemetry(catalog, Telemetry::default())
    }

    pub fn with_telemetry(catalog: Arc<Catalog>, telemetry: Telemetry) -> Arc<Self> {
        let store = catalog.store();
        Arc::new(Self {
            admission: Admission::new(store.clone()),
            approvals: Approvals::new(catalog.home(), store.clone()),
            audit: Audit::new(catalog.home()),
            cache: Cache::new(store.clone()),
            file_order: Arc::default(),
            routes: Routes::default(),
            telemetry,
            watchdog: Watchdog::new(store.clone()),
            catalog,
        })
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        self.catalog.store()
    }

    /// Waits until the calls that have ended are in the audit log.
    pub async fn flush_audit(&self) {
        self.audit.flush().await;
    }

    pub fn traces(&self) -> Option<&telemetry::Traces> {
        self.telemetry.traces.as_ref()
    }

    /// The present snapshot if it `has` what is wanted, else the one that start-up ends with.
    async fn snapshot_with(&self, has: impl Fn(&Snapshot) -> bool) -> SnapshotGuard {
        let snapshot = self.catalog.current();
        if has(&snapshot) {
            return snapshot;
        }
        Box::pin(self.catalog.loaded()).await
    }
}
