//! What lasts from one message of a client to the next: a stdio connection, or an HTTP session.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cubby_model::{Change, Json, Workspace};
use parking_lot::Mutex;
use serde_json::value::RawValue;
use tokio::sync::{broadcast, oneshot};
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::client::Client;
use super::wire::envelope;
use super::wire::json::Members;
use super::{Outlet, Revision};

/// Why the client gave no result for a request of the server's.
#[derive(Debug, thiserror::Error)]
pub enum NoAnswer {
    #[error("no stream to it is open")]
    NoStream,
    #[error("it replied {0}")]
    Refused(Json),
    #[error("it hung up")]
    HungUp,
    #[error("limits.approval_lifetime passed")]
    TimedOut,
}

#[derive(Default)]
pub struct Session {
    pub(super) state: Mutex<State>,
    /// What has changed since the handshake, for whichever stream tells the client.
    pub(super) changes: tokio::sync::Mutex<Option<broadcast::Receiver<Change>>>,
    pub(super) hung_up: CancellationToken,
}

#[derive(Default)]
pub(super) struct State {
    /// From `initialize`.
    pub client: Option<Client>,
    /// From the client's roots, until it says that they changed.
    pub workspace: Option<Workspace>,
    pub roots_changes: u64,
    /// The URIs of `resources/subscribe`, each with the task that keeps its plugin announcing.
    pub subscriptions: BTreeMap<String, AbortOnDropHandle<()>>,
    /// The requests that did not end at once, by the text of their id.
    pub running: HashMap<Box<str>, AbortHandle>,
    asked: HashMap<u64, oneshot::Sender<Result<Json, Json>>>,
    last_asked: u64,
}

impl Session {
    /// The revision of the handshake, if there was one.
    pub fn revision(&self) -> Option<Revision> {
        Some(self.state.lock().client.as_ref()?.revision)
    }

    /// The client will send no more: ends whatever waits for it, and lets the rest finish.
    pub fn hang_up(&self) {
        self.hung_up.cancel();
        self.state.lock().subscriptions.clear();
    }

    /// The client has gone: stops all that it asked for.
    pub fn end(&self) {
        self.hang_up();
        self.state
            .lock()
            .running
            .values()
            .for_each(AbortHandle::abort);
    }

    pub async fn hung_up(&self) {
        self.hung_up.cancelled().await;
    }

    pub(super) fn cancel(&self, id: &RawValue) {
        if let Some(request) = self.state.lock().running.get(id.get()) {
            request.abort();
        }
    }

    /// Lets the client cancel a request for as long as the returned value lives.
    pub(super) fn register(self: Arc<Self>, id: Box<str>, request: AbortHandle) -> impl Sized {
        self.state.lock().running.insert(id.clone(), request);
        scopeguard::guard((), move |()| drop(self.state.lock().running.remove(&id)))
    }

    /// Sends the client a request, and gives its result or says why there is none.
    pub(super) async fn ask(
        &self,
        outlet: &dyn Outlet,
        method: &str,
        timeout: Duration,
        params: impl FnOnce(&mut Members),
    ) -> Result<Json, NoAnswer> {
        if outlet.is_closed() {
            return Err(NoAnswer::NoStream);
        }
        let (sender, answer) = oneshot::channel();
        let id = {
            let state = &mut *self.state.lock();
            state.last_asked += 1;
            state.asked.insert(state.last_asked, sender);
            state.last_asked
        };
        let _withdraw = scopeguard::guard((), |()| {
            let is_open = self.state.lock().asked.remove(&id).is_some();
            if is_open {
                let params = |params: &mut Members| params.value("requestId", id);
                outlet.send(envelope::notification("notifications/cancelled", params));
            }
        });
        outlet.send(envelope::request(id, method, params));
        tokio::select! {
            biased;
            Ok(outcome) = answer => outcome.map_err(NoAnswer::Refused),
            () = self.hung_up() => Err(NoAnswer::HungUp),
            () = tokio::time::sleep(timeout) => Err(NoAnswer::TimedOut),
        }
    }

    pub(super) fn answered(&self, id: &RawValue, outcome: Result<Json, Json>) {
        if let Ok(id) = id.get().parse()
            && let Some(asker) = self.state.lock().asked.remove(&id)
        {
            // The request that asked may have been cancelled since.
            drop(asker.send(outcome));
        }
    }
}
