//! Subscriptions that a plugin has to be told of. It runs while one lasts, so each has a record.

use std::sync::Arc;
use std::time::Duration;

use cubby_catalog::Plugin;
use cubby_model::{CallError, Effect, Request};

use super::Gate;
use super::audit::Method;
use super::context::RequestContext;
use super::resources::with_resources;

/// Between a subscription's end and its renewal, which starts the plugin again.
const PAUSE: Duration = Duration::from_secs(1);

impl Gate {
    /// Keeps the owner of `uri` announcing its changes, until this is dropped or the owner refuses.
    /// `unconfirmed` is dropped once the owner knows.
    pub async fn follow_resource(&self, request: &Request, uri: &str, unconfirmed: impl Send) {
        let mut unconfirmed = Some(unconfirmed);
        while let Some(plugin) = self.owner_to_tell(request, uri).await
            && let Ok(()) = self
                .subscribe(request, &plugin, uri, &mut unconfirmed)
                .await
        {
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn owner_to_tell(&self, request: &Request, uri: &str) -> Option<Arc<Plugin>> {
        let snapshot = self.catalog.loaded().await;
        let has_to_be_told = |plugin: &&Arc<Plugin>| plugin.listing.takes_subscriptions;
        with_resources(snapshot.seen_by(&request.caller)).find(has_to_be_told)?;
        let owner = self.owner_of(&snapshot, request, uri).await;
        owner.ok().filter(has_to_be_told).cloned()
    }

    /// Returns once the subscription has to be made anew.
    async fn subscribe(
        &self,
        request: &Request,
        plugin: &Plugin,
        uri: &str,
        unconfirmed: &mut Option<impl Send>,
    ) -> Result<(), CallError> {
        let (config, mut changes) = (
            self.catalog.snapshot().config.clone(),
            self.catalog.changes(),
        );
        let mut context = RequestContext::new(self, &config, request, plugin, Method::Resource);
        context.about(None, uri);
        context.admit(None).await?;
        let subscribing = plugin.backend.subscribe(context.call(Effect::Reads), uri);
        let subscription = match context.supervise(subscribing).await {
            Ok(subscription) => subscription,
            Err(error) => return context.conclude(Err(error)),
        };
        context.conclude(Ok(()))?;
        context.release_slot();
        unconfirmed.take();

        let is_served = || {
            let snapshot = self.catalog.snapshot();
            let now = snapshot.plugins.get(&plugin.name);
            now.is_some_and(|now| Arc::ptr_eq(&now.backend, &plugin.backend))
        };
        let replaced = async {
            while is_served() {
                drop(changes.recv().await);
            }
        };
        let lasting = async {
            tokio::select! {
                () = subscription => Ok(()),
                () = replaced => Ok(()),
            }
        };
        // What stops it may be a lost grant, and the next subscription goes by those that are left.
        drop(context.supervise(lasting).await);
        Ok(())
    }
}
