//! One plugin's file, on its way from being found to being loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cubby_backend::{LoadError, PluginFile, PluginGrants, Wasm};
use cubby_config::Home;
use cubby_model::PluginName;
use cubby_sharing::pin::{self, Mismatch};
use cubby_sharing::staged;
use cubby_support::executor;
use tokio_util::task::AbortOnDropHandle;

use super::program::Program;
use super::record::{self, Key, LoadResult};
use super::{Catalog, Plugin};

pub(super) struct Slot {
    pub(super) file: PathBuf,
    pub(super) key: Key,
    pub(super) state: LoadState,
    /// Whether it is still to be examined, for the first time or once more.
    pub(super) unsettled: bool,
    /// Dropped with the slot, so a file that changes again stops being compiled.
    pub(super) job: Option<AbortOnDropHandle<()>>,
}

pub(super) enum LoadState {
    /// With the version that it replaces, which serves in the meantime.
    Pending(Option<Arc<Plugin>>),
    Loaded(Arc<Program>),
    Failed {
        reason: String,
        may_pass: bool,
    },
}

impl Slot {
    pub(super) fn new(
        catalog: &Catalog,
        home: &Home,
        name: &PluginName,
        file: PathBuf,
        key: Key,
    ) -> Self {
        let cached = record::read(home, name, &key);
        let mut slot = Self {
            file,
            key,
            state: LoadState::Pending(catalog.snapshot().plugins.get(name).cloned()),
            unsettled: matches!(
                cached,
                None | Some(LoadResult::Failed { may_pass: true, .. })
            ),
            job: None,
        };
        if let Some(load_result) = cached {
            slot.conclude(load_result);
        }
        slot
    }

    pub(super) fn is_for(&self, file: &Path, key: &Key) -> bool {
        self.file == file && self.key.stamp == key.stamp && self.key.pin == key.pin
    }

    /// The same file goes on serving while it describes itself with other settings.
    pub(super) fn rekeyed(self, key: Key) -> Self {
        let is_component = matches!(&self.state, LoadState::Loaded(it) if !it.listing.is_server);
        if self.key.holds_for(&key, is_component) {
            return self;
        }
        Self {
            key,
            unsettled: true,
            job: None,
            ..self
        }
    }

    /// Starts to examine the file in the background, if that is due.
    pub(super) fn load(&mut self, catalog: &Arc<Catalog>, grants: Arc<PluginGrants>) {
        if !self.unsettled || self.job.is_some() {
            return;
        }
        self.unsettled = false;
        let (catalog, name) = (catalog.clone(), grants.plugin.clone());
        let (home, file, key) = (grants.home.clone(), self.file.clone(), self.key.clone());
        self.job = Some(AbortOnDropHandle::new(executor::handle().spawn(
            async move {
                let load_result = judge(&catalog, grants, &file, &key).await;
                if matches!(load_result, LoadResult::Failed { .. }) && key.pin.digest.is_some() {
                    catch_up_with_installer(&catalog, home.clone()).await;
                }
                let saved = (name.clone(), key.clone(), load_result.clone());
                executor::unblock(move || record::write(&home, &saved.0, saved.1, saved.2)).await;
                catalog
                    .scanner
                    .lock()
                    .finish(&catalog, &name, &key, load_result);
            },
        )));
    }

    pub(super) fn conclude(&mut self, load_result: LoadResult) {
        self.job = None;
        self.state = match load_result {
            LoadResult::Loaded { digest, listing } => {
                let (path, size) = (self.file.clone(), self.key.stamp.size);
                let program = Program::new(PluginFile { path, size, digest }, listing);
                LoadState::Loaded(Arc::new(program))
            }
            LoadResult::Failed { reason, may_pass } => LoadState::Failed { reason, may_pass },
        };
    }
}

/// An update records the new digest and then renames the new file. A load result from between the two
/// would take the plugin's tools away.
async fn catch_up_with_installer(catalog: &Arc<Catalog>, home: Arc<Home>) {
    let _ = executor::unblock(move || staged::recover(&home)).await;
    catalog.scanner.lock().refresh(catalog);
    // If that dropped the slot, its job ends here, and caches nothing.
    tokio::task::yield_now().await;
}

fn with_remedy(mismatch: &Mismatch, name: &PluginName) -> String {
    let other_way = match mismatch {
        Mismatch::Digest => format!("To serve this one, delete `digest` from [plugins.{name}]"),
        Mismatch::Signature(_) => "A signed file is installed with `cubby add`".to_owned(),
    };
    format!("{mismatch}. `cubby sync` gets the right file from its source. {other_way}")
}

async fn judge(catalog: &Catalog, grants: Arc<PluginGrants>, file: &Path, key: &Key) -> LoadResult {
    let name = &grants.plugin;
    let examined = async {
        let wasm = Wasm::read(file, key.stamp.size).await?;
        pin::check(&key.pin, &grants.home, &wasm.bytes, &wasm.digest)
            .map_err(|mismatch| LoadError::Rejected(with_remedy(&mismatch, name)))?;
        let digest = wasm.digest.hex().to_owned();
        let listing = catalog.describe(wasm, grants.clone()).await?;
        Ok(LoadResult::Loaded { digest, listing })
    };
    examined.await.unwrap_or_else(|fault: LoadError| {
        let reason = fault.to_string();
        tracing::info!("{name} did not load: {reason:?}");
        LoadResult::Failed {
            reason,
            may_pass: matches!(fault, LoadError::Transient(_)),
        }
    })
}
