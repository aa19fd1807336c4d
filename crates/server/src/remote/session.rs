//! One caller's session with a remote server, over Streamable HTTP or the older HTTP+SSE.

mod listen;
mod post;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use cubby_support::executor;
use futures::channel::mpsc;
use futures::{SinkExt, StreamExt};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult,
};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;
use url::Url;

use super::client::Client;
use super::{Endpoint, Failure, headers};
use crate::connection::Connection;

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
/// For a message that no call waits for.
const UNWATCHED_LIMIT: Duration = Duration::from_secs(10);

pub struct Session {
    connection: Arc<Connection>,
    client: Arc<Client>,
    incoming: mpsc::Sender<ServerJsonRpcMessage>,
    is_probe: bool,
    /// The revision that `initialize` has settled. MCP 2026-07-28 has none of what follows.
    version: Mutex<Option<HeaderValue>>,
    id: watch::Sender<Option<HeaderValue>>,
    /// The messages that have set the session up, for when the server has lost it.
    setup: Mutex<Vec<Value>>,
    renewal: tokio::sync::Mutex<()>,
    /// Where messages go under HTTP+SSE.
    post_url: OnceLock<Url>,
}

impl Session {
    pub fn new(
        endpoint: &Endpoint,
        connection: Arc<Connection>,
        incoming: mpsc::Sender<ServerJsonRpcMessage>,
    ) -> Arc<Self> {
        Arc::new(Self {
            client: Arc::new(Client::new(endpoint, connection.clone())),
            connection,
            incoming,
            is_probe: endpoint.is_probe,
            version: Mutex::default(),
            id: watch::Sender::default(),
            setup: Mutex::default(),
            renewal: Default::default(),
            post_url: OnceLock::new(),
        })
    }

    /// Sends each message in a task of its own, until something fails that no later one can get past.
    pub async fn run(
        self: Arc<Self>,
        mut outgoing: mpsc::Receiver<ClientJsonRpcMessage>,
    ) -> Failure {
        let mut tasks = JoinSet::<Result<(), Failure>>::new();
        let mut open = HashMap::<Value, AbortHandle>::new();
        loop {
            let message = tokio::select! {
                message = outgoing.next() => match message {
                    Some(message) => json!(message),
                    None => return Failure::Broken,
                },
                Some(ended) = tasks.join_next() => match ended {
                    Ok(Err(failure)) => return failure,
                    _ => {
                        open.retain(|_, task| !task.is_finished());
                        continue;
                    }
                },
            };
            self.note_setup(&message);
            let session = self.clone();
            match (message["method"].as_str(), message.get("id").cloned()) {
                (Some(_), Some(id)) => {
                    open.insert(id, tasks.spawn(session.request(message)));
                }
                (Some("notifications/initialized"), _) => {
                    if self.post_url.get().is_none() {
                        tasks.spawn(session.listen());
                    }
                    // No request may overtake it.
                    self.notify(&message).await;
                }
                (method, _) => {
                    let cancelled = open.remove(&message["params"]["requestId"]);
                    // In MCP 2026-07-28, closing a request's stream is what cancels it.
                    if let Some(task) =
                        cancelled.filter(|_| method == Some("notifications/cancelled"))
                    {
                        task.abort();
                    }
                    if self.version.lock().is_some() {
                        tasks.spawn(async move {
                            session.notify(&message).await;
                            Ok(())
                        });
                    }
                }
            }
        }
    }

    fn note_setup(&self, message: &Value) {
        let mut setup = self.setup.lock();
        match message["method"].as_str() {
            Some("initialize" | "notifications/initialized" | "resources/subscribe") => {
                setup.push(message.clone());
            }
            Some("resources/unsubscribe") => {
                setup.retain(|it| it["params"]["uri"] != message["params"]["uri"]);
            }
            _ => {}
        }
    }

    /// Those of every request in the session `id`.
    fn headers(&self, id: Option<&HeaderValue>) -> HeaderMap {
        let (version, id) = (self.version.lock().clone(), id.cloned());
        let version = version.map(|version| (headers::VERSION, version));
        version
            .into_iter()
            .chain(id.map(|id| (SESSION, id)))
            .collect()
    }

    /// Passes a message on, and gives whether it answers the request `id`.
    async fn deliver(&self, text: Bytes, id: Option<&RequestId>) -> bool {
        let Some(message) = self.connection.receive(text).await else {
            return false;
        };
        let answered = match &message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::InitializeResult(result) = &response.result {
                    *self.version.lock() = result.protocol_version.to_string().parse().ok();
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let answers = id.is_some() && answered == id;
        drop(self.incoming.clone().feed(message).await);
        answers
    }

    async fn fail(&self, id: RequestId, error: ErrorData) {
        let message = ServerJsonRpcMessage::error(error, Some(id));
        drop(self.incoming.clone().feed(message).await);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(id) = &*self.id.borrow() {
            let (client, headers) = (self.client.clone(), self.headers(Some(id)));
            executor::handle().spawn(async move {
                let ending = client.send(Method::DELETE, None, headers, Bytes::new());
                drop(timeout(UNWATCHED_LIMIT, ending).await);
            });
        }
    }
}
