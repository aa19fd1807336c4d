//! Has a file say what it offers.

use std::sync::Arc;

use cubby_backend::{LoadError, PluginGrants, Wasm};
use cubby_config::{AuditConfig, PluginConfig};
use cubby_model::{CallLog, Listing, PluginName};
use cubby_support::executor;

use super::{Catalog, folder, vet};

/// Keeps the record of what a plugin touched or printed while it described itself.
pub trait Recorder: Send + Sync {
    fn record(&self, run: ListingRun<'_>, settings: &AuditConfig);
}

pub struct ListingRun<'a> {
    pub plugin: &'a PluginName,
    pub digest: &'a str,
    pub call_log: &'a CallLog,
    pub failure: Option<&'a LoadError>,
}

impl Catalog {
    /// Compiles a file and has it describe itself, as if it were installed as `name`, with the
    /// limits of that name and no grants.
    pub async fn examine(
        self: &Arc<Self>,
        name: &PluginName,
        bytes: Vec<u8>,
    ) -> Result<Arc<Listing>, LoadError> {
        let held = self.snapshot().config.plugin(name);
        let config = PluginConfig {
            memory: held.memory,
            timeout: held.timeout,
            ..PluginConfig::default()
        };
        self.examine_under(name, bytes, config).await
    }

    /// As [`Self::examine`], with this table. A server may need its grants to start at all.
    pub async fn examine_under(
        self: &Arc<Self>,
        name: &PluginName,
        bytes: Vec<u8>,
        config: PluginConfig,
    ) -> Result<Arc<Listing>, LoadError> {
        let snapshot = self.snapshot();
        folder::check_size(bytes.len() as u64, snapshot.config.limits.plugin_size)?;
        let wasm = Wasm::new(bytes);
        if let Some(installed) = snapshot.plugins.get(name)
            && installed.digest == wasm.digest.hex()
            && installed.config.env.is_empty()
            && !installed.listing.is_server
        {
            return Ok(installed.program.listing.clone());
        }
        self.describe(wasm, Arc::new(self.grants_under(name, config)))
            .await
    }

    /// What a plugin would have under `name`, if this were its table.
    pub fn grants_under(self: &Arc<Self>, name: &PluginName, config: PluginConfig) -> PluginGrants {
        let file = self.home.plugins.join(format!("{name}.wasm"));
        let held = self.scanner.lock().grants(self, name, &file);
        PluginGrants {
            // The plugin may be a stranger's, and these are of whichever one has the name now.
            accounts: (held.accounts).filter(|_| config.account == held.config.account),
            config: Arc::new(config),
            ..held
        }
    }

    pub(super) async fn describe(
        &self,
        wasm: Wasm,
        grants: Arc<PluginGrants>,
    ) -> Result<Arc<Listing>, LoadError> {
        let (digest, call_log) = (wasm.digest.clone(), CallLog::default());
        let listing = self.loader.describe(wasm, grants.clone(), &call_log).await;
        self.record(ListingRun {
            plugin: &grants.plugin,
            digest: digest.hex(),
            call_log: &call_log,
            failure: listing.as_ref().err(),
        });
        let listing = listing?;
        executor::unblock(|| vet::listing(listing))
            .await
            .map(Arc::new)
    }

    pub(super) fn record(&self, run: ListingRun<'_>) {
        if !run.call_log.read(|events| events.is_empty()) {
            self.recorder.record(run, &self.snapshot().config.audit);
        }
    }
}
