//! Tells clients of changes: through `subscriptions/listen`, or before that on their session.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use cubby_model::{Change, ListKind, Object, ResourceUpdate};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::error::Result;
use super::exchange::Exchange;
use super::wire::envelope;
use super::wire::json::Members;
use super::wire::params::{required, typed};
use super::{Peer, Reply, RpcError, Server};

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_URIS: usize = 1024;
const MAX_URI_BYTES: usize = 2048;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    #[serde(skip_serializing_if = "Option::is_none")]
    tools_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    resource_subscriptions: BTreeSet<String>,
    /// Not acknowledged: tasks are polled.
    #[serde(skip_serializing)]
    task_ids: Vec<String>,
}

/// What a listener wants to hear of.
trait Interest: Sync {
    fn in_list(&self, list: ListKind) -> bool;
    fn with_uris<T>(&self, read: impl FnOnce(&BTreeSet<String>) -> T) -> T;
}

impl Interest for Filter {
    fn in_list(&self, list: ListKind) -> bool {
        Some(true)
            == match list {
                ListKind::Tools => self.tools_list_changed,
                ListKind::Prompts => self.prompts_list_changed,
                ListKind::Resources => self.resources_list_changed,
            }
    }

    fn with_uris<T>(&self, read: impl FnOnce(&BTreeSet<String>) -> T) -> T {
        read(&self.resource_subscriptions)
    }
}

impl Interest for super::Session {
    fn in_list(&self, _: ListKind) -> bool {
        true
    }

    fn with_uris<T>(&self, read: impl FnOnce(&BTreeSet<String>) -> T) -> T {
        read(&self.state.lock().subscriptions)
    }
}

impl Exchange {
    pub async fn listen(&self) -> Result<Reply> {
        let filter: Filter = typed(self.params.notifications.as_deref(), "notifications")?;
        if !filter.task_ids.is_empty() {
            self.require_tasks()?;
        }
        for uri in &filter.resource_subscriptions {
            check_room(filter.resource_subscriptions.len(), uri)?;
        }
        let mut changes = self.server.gate.catalog().changes();
        notify(
            &self.peer,
            "notifications/subscriptions/acknowledged",
            Some(&self.id),
            |params| {
                params.value("notifications", &filter);
            },
        );
        let relay = relay(
            &mut changes,
            &filter,
            &self.server,
            &self.peer,
            Some(&self.id),
        );
        tokio::select! {
            () = relay => {}
            () = self.server.closed() => {}
        }
        let id = serde_json::to_value(&self.id).map_err(RpcError::internal)?;
        let meta = Object::from_iter([(SUBSCRIPTION_ID.to_owned(), id)]);
        Ok(self.reply_as("complete", Some(&meta), |_| {}))
    }

    pub fn subscribe(&mut self) -> Result<Reply> {
        let uri = required(self.params.uri.take(), "uri")?;
        let session = self.peer.session.as_ref().ok_or_else(|| {
            RpcError::invalid_request("A subscription needs a session. Send `initialize` first.")
        })?;
        let subscriptions = &mut session.state.lock().subscriptions;
        check_room(
            subscriptions.len() + usize::from(!subscriptions.contains(&uri)),
            &uri,
        )?;
        subscriptions.insert(uri);
        Ok(self.reply(|_| {}))
    }

    pub fn unsubscribe(&self) -> Result<Reply> {
        let uri = required(self.params.uri.as_ref(), "uri")?;
        if let Some(session) = &self.peer.session {
            session.state.lock().subscriptions.remove(uri);
        }
        Ok(self.reply(|_| {}))
    }
}

impl Peer {
    /// Tells a client that has shaken hands of every change since. Ends when its session does.
    pub async fn announce_changes(self, server: Arc<Server>) {
        let Some(session) = &self.session else { return };
        if let Some(changes) = &mut *session.changes.lock().await {
            tokio::select! {
                () = relay(changes, &**session, &server, &self, None) => {}
                () = session.hung_up() => {}
            }
        }
    }
}

fn check_room(count: usize, uri: &str) -> Result<()> {
    if count > MAX_URIS || uri.len() > MAX_URI_BYTES {
        return Err(RpcError::invalid_params(format_args!(
            "A client may subscribe to {MAX_URIS} URIs of up to {MAX_URI_BYTES} bytes."
        )));
    }
    Ok(())
}

async fn relay(
    changes: &mut Receiver<Change>,
    interest: &impl Interest,
    server: &Server,
    peer: &Peer,
    subscription: Option<&RawValue>,
) {
    let list_changed = |list| {
        let method = match list {
            ListKind::Tools => "notifications/tools/list_changed",
            ListKind::Prompts => "notifications/prompts/list_changed",
            ListKind::Resources => "notifications/resources/list_changed",
        };
        if interest.in_list(list) {
            notify(peer, method, subscription, |_| {});
        }
    };
    let updated = |uri: &str| {
        notify(
            peer,
            "notifications/resources/updated",
            subscription,
            |params| {
                params.text("uri", uri);
            },
        );
    };
    let all_updated = || {
        list_changed(ListKind::Resources);
        let uris = interest.with_uris(Clone::clone);
        uris.iter().for_each(|uri| updated(uri));
    };
    let listener = peer.caller.to_string();
    loop {
        while peer.outlet.is_congested() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        match changes.recv().await {
            Ok(Change::List(list)) => list_changed(list),
            Ok(Change::Resource(ResourceUpdate {
                caller,
                plugin,
                uri,
            })) => {
                // The call may have had a wider token than this stream has.
                if *caller == *listener
                    && interest.with_uris(|uris| uris.contains(&*uri))
                    && server.snapshot().seen_by(&peer.caller).has_plugin(&plugin)
                {
                    updated(&uri);
                }
            }
            Ok(Change::Resources) => all_updated(),
            // There is no telling what was missed, so anything may have changed.
            Err(RecvError::Lagged(_)) => {
                *changes = changes.resubscribe();
                list_changed(ListKind::Tools);
                list_changed(ListKind::Prompts);
                all_updated();
            }
            Err(RecvError::Closed) => return,
        }
    }
}

fn notify(
    peer: &Peer,
    method: &str,
    subscription: Option<&RawValue>,
    fill: impl FnOnce(&mut Members),
) {
    peer.outlet.send(envelope::notification(method, |params| {
        if let Some(id) = subscription {
            params.object("_meta", |meta| meta.raw(SUBSCRIPTION_ID, id));
        }
        fill(params);
    }));
}
