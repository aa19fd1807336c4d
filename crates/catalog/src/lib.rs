//! The plugins folder and `cubby.toml`, as a snapshot that is swapped whole when either changes.

mod caching;
mod code_file;
mod compile_lock;
mod component_loader;
mod folder;
mod loader;
mod mentions;
mod news;
mod plugin;
mod program;
mod record;
mod revocation;
mod served;
mod sides;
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
use cubby_config::{Config, ConfigError, Home, PluginConfig};
use cubby_model::{Change, ListKind, Listing, PluginName};
use cubby_sandbox::RunError;
use cubby_store::Store;
use cubby_support::executor;
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use tokio::time::Instant;

pub use caching::Caching;
pub use folder::{files, names};
pub use mentions::ToolRules;
pub use plugin::Plugin;
pub use revocation::Revocation;
pub use served::{RESERVED_PREFIX, ServedPrompt, ServedTool, prefixed};
pub use snapshot::{Failure, ServedTemplate, Snapshot};
pub use sweep::{CachedCode, cached_code};
pub use view::View;

use self::component_loader::ComponentLoader;
use self::folder::{Stamp, Wasm};
use self::loader::Loader;
use self::snapshot::Settings;
pub use cubby_capability::Call;

/// How long after start-up a list waits for plugins. The least patient clients give up at 30 s.
const FIRST_LIST_WAIT: Duration = Duration::from_secs(20);

/// How long a first call has the machine to itself before the rest is set up.
const HEAD_START: Duration = Duration::from_millis(20);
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
    component_loader: Arc<ComponentLoader>,
    opened: Instant,
    /// In microseconds from `opened`.
    fresh_until: AtomicU64,
    snapshot: ArcSwap<Snapshot>,
    loader: Mutex<Loader>,
    progress: tokio::sync::watch::Sender<Progress>,
    changes: broadcast::Sender<Change>,
    /// Lists that plugins have asked to have made again.
    relist: Mutex<HashSet<(PluginName, ListKind)>>,
    /// Wakes the watcher.
    disturbed: Notify,
}

impl Catalog {
    /// Reads `cubby.toml` and the cached listings. It compiles nothing and runs no plugin.
    pub fn open(home: Home, selection: Selection) -> Result<Arc<Self>, ConfigError> {
        // Stamped before it is read, so that a save in between is noticed.
        let stamp = Stamp::of(&home.config_file).ok();
        let config = Arc::new(Config::load(&home)?);
        let store = cubby_store::open(&home, &config);
        let home = Arc::new(home);
        let component_loader = Arc::new(ComponentLoader::new(home.clone(), config.limits.clone()));
        let settings = Settings {
            config,
            error: None,
            stamp,
        };
        let empty = Snapshot::new(0, settings.clone(), BTreeMap::new(), Vec::new(), false);
        let catalog = Arc::new(Self {
            home,
            store,
            selection,
            component_loader,
            opened: Instant::now(),
            fresh_until: AtomicU64::new(0),
            snapshot: ArcSwap::from_pointee(empty),
            loader: Mutex::new(Loader::new(settings)),
            progress: Default::default(),
            changes: broadcast::Sender::new(1024),
            relist: Mutex::default(),
            disturbed: Notify::new(),
        });
        catalog.loader.lock().refresh(&catalog);
        Ok(catalog)
    }

    /// Loads what was not cached, and from then on follows changes, all in the background.
    pub fn watch(self: &Arc<Self>) {
        if let Some(notices) = self.store.listen() {
            executor::handle().spawn(news::relay(self.clone(), notices));
        }
        let catalog = self.clone();
        executor::handle().spawn(async move {
            if catalog.progress.borrow().unknown == 0 {
                // Ready by the time that the handshake is over.
                catalog.component_loader.side_sandbox();
                tokio::time::sleep(HEAD_START).await;
            }
            // A failure is reported where it matters.
            let _ = catalog.component_loader.sandbox();
            watch::follow(catalog).await;
        });
    }

    /// The snapshot once there is a load result for every file that could serve a tool or prompt whose
    /// name begins with `start`, however long that takes.
    pub async fn load(self: &Arc<Self>, start: &str) -> Arc<Snapshot> {
        {
            let mut loader = self.loader.lock();
            loader.loads = true;
            loader.focus = start.to_owned();
            loader.refresh(self);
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
        if Stamp::of(&self.home.config_file).ok() == snapshot.config_stamp {
            self.fresh_until
                .store(now + FRESH_MICROS, Ordering::Release);
            return snapshot;
        }
        self.loader.lock().refresh(self);
        self.snapshot()
    }

    /// Compiles a component and has it describe itself, as if it were installed as `name`.
    pub async fn examine(&self, name: &PluginName, bytes: Vec<u8>) -> Result<Arc<Listing>, String> {
        let snapshot = self.snapshot();
        let limits = &snapshot.config.limits;
        let mut config = PluginConfig::clone(&snapshot.config.plugin(name));
        // The variables are those of whichever plugin has the name now, and may hold its secrets.
        config.env.clear();
        let examined = async {
            folder::check_size(bytes.len() as u64, limits.plugin_size)?;
            let wasm = Wasm::new(bytes);
            if let Some(installed) = snapshot.plugins.get(name)
                && installed.digest == wasm.digest.hex()
                && installed.config.env.is_empty()
            {
                return Ok(installed.program.listing.clone());
            }
            let built = self.component_loader.compile(wasm).await?;
            let listing = self
                .component_loader
                .describe(&built, &config, limits)
                .await?;
            Ok(Arc::new(listing))
        };
        examined.await.map_err(|fault: RunError| fault.to_string())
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

    /// Does the work that was put off so that a reply could leave first.
    pub fn settle(&self) {
        self.component_loader.settle();
    }

    fn announce(&self, change: Change) {
        // It fails only when no one listens.
        let _ = self.changes.send(change);
    }
}
