//! Resources on their way through the gate: all plugins' lists as one, and reads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use cubby_catalog::{Plugin, View};
use cubby_config::Config;
use cubby_model::{CallError, Contents, Effect, Page, PluginName, Request};
use futures::future::join_all;

use super::audit::Method;
use super::context::RequestContext;
use super::{Gate, questions};

/// A plugin's pages are joined until they have this many links: some clients read only one.
const LINKS_PER_PLUGIN: usize = 500;

/// Plugins are listed together, so this is how long one can hold up the rest.
const LIST_TIMEOUT: Duration = Duration::from_secs(5);

const MAX_CURSOR_BYTES: usize = 4096;

/// The plugins that have more to list, each with its own cursor.
type Cursors = BTreeMap<PluginName, String>;

impl Gate {
    /// A plugin that fails is left out, and the audit log says so.
    pub async fn list_resources(
        &self,
        request: &Request,
        cursor: Option<&str>,
    ) -> Result<Page, CallError> {
        let cursors = cursor.map(decode).transpose()?;
        let snapshot = self.catalog.loaded().await;
        let mut parts = Vec::new();
        for plugin in with_resources(snapshot.seen_by(&request.caller)) {
            let cursor = match cursors.as_ref().map(|cursors| cursors.get(&plugin.name)) {
                None => None,
                Some(None) => continue,
                Some(own) => own.cloned(),
            };
            let part = self.list_own(&snapshot.config, request, plugin, cursor, LINKS_PER_PLUGIN);
            parts.push(async { Some((&plugin.name, part.await.ok()?)) });
        }
        let (mut links, mut next) = (Vec::new(), Cursors::new());
        for (name, part) in join_all(parts).await.into_iter().flatten() {
            links.extend(part.links);
            next.extend(part.next.map(|cursor| (name.clone(), cursor)));
        }
        let next = (!next.is_empty()).then(|| encode(&next));
        Ok(Page { links, next })
    }

    pub async fn read_resource(&self, request: &Request, uri: &str) -> Result<Contents, CallError> {
        // Any plugin may claim the URI, so a miss is not the only reason to wait for them all.
        let snapshot = self.catalog.loaded().await;
        for plugin in with_resources(snapshot.seen_by(&request.caller)) {
            questions::ask_for_workspace(request, plugin)?;
        }
        let plugin = self.owner_of(&snapshot, request, uri).await?;
        let mut context =
            RequestContext::new(self, &snapshot.config, request, plugin, Method::Resource);
        context.about(None, uri);
        context.follow_earlier_calls(Effect::Reads).await;
        context.admit(None).await?;
        let running = plugin
            .backend
            .read_resource(context.call(Effect::Reads), uri);
        let result = context.supervise(running).await;
        context.conclude(result)
    }

    /// One plugin's pages from `cursor` on, joined until they have `enough` links.
    pub(super) async fn list_own(
        &self,
        config: &Config,
        request: &Request,
        plugin: &Plugin,
        cursor: Option<String>,
        enough: usize,
    ) -> Result<Page, CallError> {
        let mut context = RequestContext::new(self, config, request, plugin, Method::List);
        let list = async {
            context.admit(None).await?;
            let result = context
                .supervise(join_pages(&context, plugin, cursor, enough))
                .await;
            context.conclude(result)
        };
        let listed = tokio::time::timeout(LIST_TIMEOUT, list).await;
        listed.unwrap_or_else(|_| {
            let message = format!(
                "{} took more than {LIST_TIMEOUT:?} to list its resources.",
                plugin.name
            );
            context.conclude(Err(CallError::Failed(message)))
        })
    }
}

pub fn with_resources<'s>(view: View<'s, '_>) -> impl Iterator<Item = &'s Arc<Plugin>> {
    view.plugins().filter(|plugin| plugin.listing.has_resources)
}

async fn join_pages(
    context: &RequestContext<'_>,
    plugin: &Plugin,
    mut next: Option<String>,
    enough: usize,
) -> Result<Page, CallError> {
    let mut links = Vec::new();
    loop {
        let page = plugin
            .backend
            .list_resources(context.call(Effect::Reads), next.as_deref())
            .await?;
        next = page.next;
        if next
            .as_ref()
            .is_some_and(|next| next.len() > MAX_CURSOR_BYTES)
        {
            let message = format!("its cursor is over {MAX_CURSOR_BYTES} bytes");
            return Err(CallError::Failed(message));
        }
        links.extend(page.links);
        if next.is_none() || links.len() >= enough {
            return Ok(Page { links, next });
        }
        // Quick pages never wait, and so would never meet the time limit.
        tokio::task::yield_now().await;
    }
}

fn encode(cursors: &Cursors) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(cursors).expect("a map of strings is JSON"))
}

fn decode(cursor: &str) -> Result<Cursors, CallError> {
    let json = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok();
    json.and_then(|json| serde_json::from_slice(&json).ok())
        .ok_or_else(|| {
            CallError::Invalid("This server gave no such cursor. List again without one.".into())
        })
}
