//! The plugins folder and `cubby.toml`, as a snapshot that is swapped whole when either changes.

mod caching;
mod describe;
mod folder;
mod mentions;
mod notifier;
mod plugin;
mod program;
mod project;
mod record;
mod revocation;
mod scanner;
mod served;
mod slot;
mod snapshot;
mod sweep;
pub mod template;
mod vet;
mod view;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use cubby_backend::{CacheQuota, Loader};
use cubby_config::{Config, ConfigError, Home, Limits, Project};
use cubby_model::{Change, ListKind, PluginName};
use cubby_store::Store;
use cubby_support::executor;
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use tokio::time::Instant;

pub use caching::Caching;
pub use describe::{ListingRun, Recorder};
pub use folder::{files, names};
pub use mentions::ToolRules;
pub use plugin::Plugin;
pub use project::{ProjectStatus, prefer_own};
pub use revocation::Revocation;
pub use served::{RESERVED_PREFIX, ServedPrompt, ServedTool, prefixed};
pub use snapshot::{Failure, ServedTemplate, Snapshot};
pub use sweep::{CachedCode, cached_code};
pub use view::View;

use self::project::Overlay;
use self::scanner::Scanner;
use self::snapshot::Settings;
use self::sweep::Sweeper;

/// How long after start-up a list waits for plugins. The least patient clients give up at 30 s.
const FIRST_LIST_WAIT: Duration = Duration::from_secs(20);

/// A look at `cubby.toml` holds for this long. No command can save it and exit sooner.
const FRESH_MICROS: u64 = 100;

/// A snapshot that is held without a change to its count, which all processors would contend for.
/// Where a thread has more than eight at a time, the further ones are counted after all.
pub type SnapshotGuard = arc_swap::Guard<Arc<Snapshot>>;

/// Which of what is installed is served.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub only: Option<BTreeSet<PluginName>>,
    /// Leaves out every tool that does more than read.
    pub read_only: bool,
    /// The project whose plugins are served too.
    pub project: Option<Project>,
}

impl Selection {
    fn includes(&self, name: &PluginName) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(name))
    }
}

/// How far loading has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// Files with no load result yet.
    unknown: usize,
    /// Files being examined, some of them for a second time.
    busy: usize,
}

pub struct Catalog {
    home: Arc<Home>,
    store: Arc<dyn Store>,
    selection: Selection,
    loader: Box<dyn Loader>,
    recorder: Box<dyn Recorder>,
    sweeper: Arc<Sweeper>,
    opened: Instant,
    /// In microseconds from `opened`.
    fresh_until: AtomicU64,
    snapshot: ArcSwap<Snapshot>,
    scanner: Mutex<Scanner>,
    progress: tokio::sync::watch::Sender<Progress>,
    changes: broadcast::Sender<Change>,
    /// Lists that plugins have asked to have made again.
    relist: Mutex<HashSet<(PluginName, ListKind)>>,
    /// Wakes the watcher.
    disturbed: Notify,
}

impl Catalog {
    /// Reads `cubby.toml` and the cached listings. It compiles nothing and runs no plugin.
    pub fn open<L: Loader + 'static>(
        home: Home,
        selection: Selection,
        recorder: impl Recorder + 'static,
        new_loader: impl FnOnce(Arc<Home>, &Limits, Arc<dyn CacheQuota>) -> L,
    ) -> Result<Arc<Self>, ConfigError> {
        // Stamped before it is read, so that a save in between is noticed.
        let stamp = folder::stamp(&home.config_file).ok();
        let config = Arc::new(Config::load(&home)?);
        let store = cubby_store::open(&home, &config);
        let home = Arc::new(home);
        let sweeper = Arc::new(Sweeper::new(home.clone(), config.limits.cache_size));
        let loader = Box::new(new_loader(home.clone(), &config.limits, sweeper.clone()));
        let settings = Settings {
            config,
            error: None,
            stamp,
            project: None,
        };
        let overlay = selection.project.as_ref().map(Overlay::new);
        let empty = Snapshot::new(0, settings.clone(), BTreeMap::new(), Vec::new(), false);
        let catalog = Arc::new(Self {
            home,
            store,
            selection,
            loader,
            recorder: Box::new(recorder),
            sweeper,
            opened: Instant::now(),
            fresh_until: AtomicU64::new(0),
            snapshot: ArcSwap::from_pointee(empty),
            scanner: Mutex::new(Scanner::new(settings, overlay)),
            progress: Default::default(),
            changes: broadcast::Sender::new(1024),
            relist: Mutex::default(),
            disturbed: Notify::new(),
        });
        catalog.scanner.lock().refresh(&catalog);
        Ok(catalog)
    }

    /// Loads what was not cached, and from then on follows changes, all in the background.
    pub fn watch(self: &Arc<Self>) {
        if let Some(notices) = self.store.listen() {
            executor::handle().spawn(notifier::relay(self.clone(), notices));
        }
        let catalog = self.clone();
        executor::handle().spawn(async move {
            let warm_up = catalog.loader.warm_up();
            if catalog.is_loading() {
                tokio::join!(warm_up, watch::follow(catalog.clone()));
            } else {
                // A first call should not share the machine with the watcher's start.
                warm_up.await;
                watch::follow(catalog).await;
            }
        });
    }

    /// The snapshot once there is a load result for every file that could serve a tool or prompt whose
    /// name begins with `start`, however long that takes.
    pub async fn load(self: &Arc<Self>, start: &str) -> Arc<Snapshot> {
        {
            let mut scanner = self.scanner.lock();
            scanner.loads = true;
            scanner.focus = start.to_owned();
            scanner.refresh(self);
        }
        let _ = self
            .progress
            .subscribe()
            .wait_for(|progress| progress.busy == 0)
            .await;
        self.snapshot.load_full()
    }

    /// The snapshot once the plugins found at start are loaded, or have had their time.
    pub async fn loaded(self: &Arc<Self>) -> SnapshotGuard {
        let deadline = self.opened + FIRST_LIST_WAIT;
        if self.progress.borrow().unknown > 0 && Instant::now() < deadline {
            let mut progress = self.progress.subscribe();
            let _ = tokio::time::timeout_at(
                deadline,
                progress.wait_for(|progress| progress.unknown == 0),
            )
            .await;
        }
        self.current()
    }

    /// Whether any file has no load result yet.
    pub fn is_loading(&self) -> bool {
        self.progress.borrow().unknown > 0
    }

    pub fn snapshot(&self) -> SnapshotGuard {
        self.snapshot.load()
    }

    /// The snapshot to run a call on. It does not wait for the watcher to notice a saved
    /// `cubby.toml`, so that a revoked grant is gone for the very next call.
    pub fn current(self: &Arc<Self>) -> SnapshotGuard {
        let now = self.opened.elapsed().as_micros() as u64;
        if now < self.fresh_until.load(Ordering::Acquire) {
            return self.snapshot();
        }
        let snapshot = self.snapshot();
        if folder::stamp(&self.home.config_file).ok() == snapshot.config_stamp
            && (snapshot.project.as_deref()).is_none_or(ProjectStatus::is_current)
        {
            self.fresh_until
                .store(now + FRESH_MICROS, Ordering::Release);
            return snapshot;
        }
        self.scanner.lock().refresh(self);
        self.snapshot()
    }

    /// Stops serving the project's plugins, for a client that may have another project open.
    pub fn leave_project(self: &Arc<Self>) {
        let mut scanner = self.scanner.lock();
        if scanner.overlay.take().is_some() {
            scanner.refresh(self);
        }
    }

    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    fn announce(&self, change: Change) {
        // It fails only when no one listens.
        let _ = self.changes.send(change);
    }
}
