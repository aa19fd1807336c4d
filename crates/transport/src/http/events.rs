//! Server-sent events. axum's `Sse` would copy each message, and send keep-alives on a stream whose
//! token has ended.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use bytes::Bytes;
use cubby_model::Caller;
use cubby_protocol::{Outlet, Pending};
use cubby_support::memory::Unread;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::App;
use super::auth::Identity;
use super::response::{self, Response};

/// Proxies close a stream that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Events that the client has not been sent yet.
pub struct Outbox {
    caller: Caller,
    state: Mutex<State>,
    filled: Notify,
}

#[derive(Default)]
struct State {
    parts: Vec<Bytes>,
    bytes: u64,
    is_closed: bool,
}

impl Outbox {
    pub fn message(&self, json: Vec<u8>) {
        // Some clients need the space after each colon.
        self.push(
            "event: message\ndata: ",
            Bytes::from_owner(Unread::new(&self.caller, json)),
        );
    }

    pub fn push(&self, prefix: &'static str, line: impl Into<Bytes>) {
        let mut state = self.state.lock();
        if !state.is_closed {
            for part in [prefix.into(), line.into(), "\n\n".into()] {
                state.bytes += part.len() as u64;
                state.parts.push(part);
            }
            self.filled.notify_one();
        }
    }

    fn take(&self) -> Vec<Bytes> {
        let mut state = self.state.lock();
        state.bytes = 0;
        std::mem::take(&mut state.parts)
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.take();
    }
}

impl Outlet for Outbox {
    fn send(&self, message: Vec<u8>) {
        self.message(message);
    }

    fn backlog(&self) -> u64 {
        self.state.lock().bytes
    }

    fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }
}

/// The reading end of an [`Outbox`], which closes when this is dropped.
pub struct Events(pub Arc<Outbox>);

impl Drop for Events {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Events {
    pub fn new(caller: Caller) -> Self {
        let (state, filled) = Default::default();
        Self(Arc::new(Outbox {
            caller,
            state,
            filled,
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.backlog() == 0
    }

    pub async fn arrival(&self) {
        while self.is_empty() {
            self.0.filled.notified().await;
        }
    }

    /// Streams the events until `last` is done, and then its reply if it has one.
    pub fn respond(self, app: Arc<App>, identity: Identity, last: Pending) -> Response {
        let state = (self, Some(last), app, identity);
        let batches = stream::unfold(state, |(events, mut last, app, identity)| async move {
            let batch = stream::iter(events.next(&mut last).await?);
            let config = app.server.snapshot().config.clone();
            let is_admitted = app.auth.still_admits(&identity, &config).await;
            is_admitted.then_some((batch, (events, last, app, identity)))
        });
        let body = Body::from_stream(batches.flatten().map(Ok::<_, Infallible>));
        let response = response::uncached("text/event-stream", body);
        ([("x-accel-buffering", "no")], response).into_response()
    }

    async fn next(&self, last: &mut Option<Pending>) -> Option<Vec<Bytes>> {
        while self.is_empty() {
            let pending = last.as_mut()?;
            tokio::select! {
                () = self.arrival() => {}
                () = tokio::time::sleep(KEEP_ALIVE) => return Some(vec![":\n\n".into()]),
                reply = pending => {
                    *last = None;
                    if let Some(reply) = reply {
                        self.0.message(reply.json);
                    }
                }
            }
        }
        Some(self.0.take())
    }
}
