//! Tells servers from components, and gives each its backend.

use std::sync::Arc;

use async_trait::async_trait;
use cubby_backend::{Backend, CacheQuota, LoadError, Loader, PluginFile, PluginGrants, Wasm};
use cubby_config::{Home, Limits};
use cubby_model::{CallLog, Listing};
use cubby_sandbox::{ComponentLoader, Examined};
use cubby_support::executor;

use crate::backend::{Served, ServerBackend};
use crate::connection::Ending;
use crate::listing;
use crate::remote::{self, Endpoint};
use crate::server::{Location, Server};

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
        if grants.config.remote.is_some() {
            return executor::unblock(move || remote::describe(&wasm.bytes, &grants)).await;
        }
        let command = match self.sandbox.examine(wasm, grants.clone()).await? {
            Examined::Component(listing) => return Ok(listing),
            Examined::Command(command) => command,
        };
        let server = Server::new(grants, Location::Sandbox(command), Arc::default());
        let why = match listing::list_once(server.clone(), call_log).await {
            Ok(lists) => return Ok(lists.listing()),
            Err(Ending::Failed(error)) => error.to_string(),
            Err(ending) => ending.to_string(),
        };
        let reason = format!("cubby started it as an MCP server, but {why}");
        // Any failure may be one of its settings or of a service, so none is final.
        Err(LoadError::Transient(listing::with_refusals(
            reason, &server, call_log,
        )))
    }

    fn open(
        &self,
        file: PluginFile,
        listing: &Arc<Listing>,
        grants: Arc<PluginGrants>,
    ) -> Arc<dyn Backend> {
        let location = match &grants.config.remote {
            Some(url) => Location::Remote(Endpoint::new(url.clone(), &grants)),
            None if listing.is_server => {
                Location::Sandbox(self.sandbox.command(file, grants.clone()))
            }
            None => return Arc::new(self.sandbox.component(file, grants)),
        };
        let server = Server::new(grants, location, listing.clone());
        Arc::new(ServerBackend::new(server, self.served.clone()))
    }

    async fn warm_up(&self) {
        self.sandbox.warm_up().await;
    }
}
