//! Tells clients of changes: through `subscriptions/listen`, or before that on their session.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use cubby_model::{Change, ListKind, Object, Request};
use cubby_support::executor;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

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

/// Tells one client of changes.
struct Listener<'a> {
    server: &'a Server,
    peer: &'a Peer,
    /// The id of `subscriptions/listen`, and what it asks for. With none, the session says that.
    subscription: Option<(&'a RawValue, &'a Filter)>,
}

impl Exchange {
    pub async fn listen(&mut self) -> Result<Reply> {
        let filter: Filter = typed(self.params.notifications.as_deref(), "notifications")?;
        if !filter.task_ids.is_empty() {
            self.require_tasks()?;
        }
        for uri in &filter.resource_subscriptions {
            check_limits(filter.resource_subscriptions.len(), uri)?;
        }
        let mut changes = self.server.gate.catalog().changes();
        let (unconfirmed, mut confirmed) = mpsc::channel(1);
        let request = self.request_to_follow();
        let follow = |uri: &String| self.follow_resource(&request, uri, unconfirmed.clone());
        let _following = Vec::from_iter(filter.resource_subscriptions.iter().map(follow));
        drop(unconfirmed);
        confirmed.recv().await;
        let listener = Listener {
            server: &self.server,
            peer: &self.peer,
            subscription: Some((&self.id, &filter)),
        };
        listener.notify("notifications/subscriptions/acknowledged", |params| {
            params.value("notifications", &filter);
        });
        tokio::select! {
            () = listener.relay(&mut changes) => {}
            () = self.server.closed() => {}
        }
        let id = serde_json::to_value(&self.id).map_err(RpcError::internal)?;
        let meta = Object::from_iter([(SUBSCRIPTION_ID.to_owned(), id)]);
        Ok(self.reply_as("complete", Some(&meta), |_| {}))
    }

    pub async fn subscribe(&mut self) -> Result<Reply> {
        let uri = required(self.params.uri.take(), "uri")?;
        let request = self.request_to_follow();
        let session = self.peer.session.as_ref().ok_or_else(|| {
            RpcError::invalid_request("A subscription needs a session. Send `initialize` first.")
        })?;
        let (unconfirmed, mut confirmed) = mpsc::channel(1);
        {
            let subscriptions = &mut session.state.lock().subscriptions;
            let is_new = !subscriptions.contains_key(&uri);
            check_limits(subscriptions.len() + usize::from(is_new), &uri)?;
            (subscriptions.entry(uri))
                .or_insert_with_key(|uri| self.follow_resource(&request, uri, unconfirmed));
        }
        confirmed.recv().await;
        Ok(self.reply(|_| {}))
    }

    /// It outlasts this request, so it must not hold the request's stream.
    fn request_to_follow(&mut self) -> Request {
        Request {
            sink: None,
            ..self.first_round()
        }
    }

    /// `unconfirmed` is dropped once the resource's plugin knows of the subscription.
    fn follow_resource(
        &self,
        request: &Request,
        uri: &str,
        unconfirmed: mpsc::Sender<()>,
    ) -> AbortOnDropHandle<()> {
        let (gate, request, uri) = (self.server.gate.clone(), request.clone(), uri.to_owned());
        let following = async move { gate.follow_resource(&request, &uri, unconfirmed).await };
        AbortOnDropHandle::new(executor::handle().spawn(following))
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
            let listener = Listener {
                server: &server,
                peer: &self,
                subscription: None,
            };
            tokio::select! {
                () = listener.relay(changes) => {}
                () = session.hung_up() => {}
            }
        }
    }
}

fn check_limits(count: usize, uri: &str) -> Result<()> {
    if count > MAX_URIS || uri.len() > MAX_URI_BYTES {
        return Err(RpcError::invalid_params(format_args!(
            "A client may subscribe to {MAX_URIS} URIs of up to {MAX_URI_BYTES} bytes."
        )));
    }
    Ok(())
}

impl Listener<'_> {
    async fn relay(&self, changes: &mut Receiver<Change>) {
        let caller = &self.peer.caller;
        loop {
            while self.peer.outlet.is_congested() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            match changes.recv().await {
                Ok(Change::List(list)) => self.list_changed(list),
                Ok(Change::Resource(update)) => {
                    // The call may have had a wider token than this stream has.
                    let snapshot = self.server.snapshot();
                    if *update.caller == caller.to_string()
                        && self.is_subscribed(&update.uri)
                        && snapshot.seen_by(caller).has_plugin(&update.plugin)
                    {
                        self.updated(&update.uri);
                    }
                }
                Ok(Change::Resources) => self.all_updated(),
                // There is no telling what was missed, so anything may have changed.
                Err(RecvError::Lagged(_)) => {
                    *changes = changes.resubscribe();
                    self.list_changed(ListKind::Tools);
                    self.list_changed(ListKind::Prompts);
                    self.all_updated();
                }
                Err(RecvError::Closed) => return,
            }
        }
    }

    fn list_changed(&self, list: ListKind) {
        let (name, wish): (_, fn(&Filter) -> _) = match list {
            ListKind::Tools => ("tools", |it| it.tools_list_changed),
            ListKind::Prompts => ("prompts", |it| it.prompts_list_changed),
            ListKind::Resources => ("resources", |it| it.resources_list_changed),
        };
        if self.subscription.is_none_or(|it| wish(it.1) == Some(true)) {
            self.notify(&format!("notifications/{name}/list_changed"), |_| {});
        }
    }

    fn updated(&self, uri: &str) {
        self.notify("notifications/resources/updated", |it| it.value("uri", uri));
    }

    fn all_updated(&self) {
        self.list_changed(ListKind::Resources);
        for uri in self.uris() {
            self.updated(&uri);
        }
    }

    fn is_subscribed(&self, uri: &str) -> bool {
        match (self.subscription, &self.peer.session) {
            (Some((_, filter)), _) => filter.resource_subscriptions.contains(uri),
            (None, Some(session)) => session.state.lock().subscriptions.contains_key(uri),
            (None, None) => false,
        }
    }

    fn uris(&self) -> BTreeSet<String> {
        match (self.subscription, &self.peer.session) {
            (Some((_, filter)), _) => filter.resource_subscriptions.clone(),
            (None, Some(session)) => session.state.lock().subscriptions.keys().cloned().collect(),
            (None, None) => BTreeSet::new(),
        }
    }

    fn notify(&self, method: &str, fill: impl FnOnce(&mut Members)) {
        let notification = envelope::notification(method, |params| {
            if let Some((id, _)) = self.subscription {
                params.object("_meta", |meta| meta.raw(SUBSCRIPTION_ID, id));
            }
            fill(params);
        });
        self.peer.outlet.send(notification);
    }
}
