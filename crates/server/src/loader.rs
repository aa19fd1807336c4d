//! Tells servers from components, and gives each its backend.

use std::sync::Arc;

use async_trait::async_trait;
use cubby_backend::{Backend, CacheQuota, LoadError, Loader, PluginFile, PluginGrants, Wasm};
use cubby_config::{Home, Limits};
use cubby_model::{CallLog, Listing};
use cubby_sandbox::{ComponentLoader, Examined};

use crate::backend::ServerBackend;
use crate::listing;

pub struct PluginLoader(ComponentLoader);

impl PluginLoader {
    pub fn new(home: Arc<Home>, limits: &Limits, quota: Arc<dyn CacheQuota>) -> Self {
        Self(ComponentLoader::new(home, limits, quota))
    }
}

#[async_trait]
impl Loader for PluginLoader {
    async fn describe(
        &self,
        wasm: Wasm,
        grants: Arc<PluginGrants>,
        call_log: &CallLog,
    ) -> Result<Listing, LoadError> {
        match self.0.examine(wasm, grants).await? {
            Examined::Component(listing) => Ok(listing),
            Examined::Command(command) => listing::describe(command, call_log).await,
        }
    }

    fn open(
        &self,
        file: PluginFile,
        listing: &Arc<Listing>,
        grants: Arc<PluginGrants>,
    ) -> Arc<dyn Backend> {
        if listing.is_server {
            let command = self.0.command(file, grants);
            Arc::new(ServerBackend::new(command, listing.clone()))
        } else {
            Arc::new(self.0.component(file, grants))
        }
    }

    async fn warm_up(&self) {
        self.0.warm_up().await;
    }
}
