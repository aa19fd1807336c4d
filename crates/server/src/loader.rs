//! Tells servers from components, and gives each its backend.

use std::sync::Arc;

use async_trait::async_trait;
use cubby_backend::{Backend, CacheQuota, LoadError, Loader, PluginFile, PluginGrants, Wasm};
use cubby_config::{Home, Limits};
use cubby_model::{CallLog, Listing};
use cubby_sandbox::{ComponentLoader, Examined};

use crate::backend::{Served, ServerBackend};
use crate::listing;

pub struct PluginLoader {
    sandbox: ComponentLoader,
    served: Served,
}

impl PluginLoader {
    pub fn new(home: Arc<Home>, limits: &Limits, quota: Arc<dyn CacheQuota>) -> Self {
        Self {
            sandbox: ComponentLoader::new(home, limits, quota),
            served: Served::default(),
        }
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
        match self.sandbox.examine(wasm, grants).await? {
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
            let command = self.sandbox.command(file, grants);
            Arc::new(ServerBackend::new(
                command,
                listing.clone(),
                self.served.clone(),
            ))
        } else {
            Arc::new(self.sandbox.component(file, grants))
        }
    }

    async fn warm_up(&self) {
        self.sandbox.warm_up().await;
    }
}
