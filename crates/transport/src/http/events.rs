//! Server-sent events.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cubby_protocol::{Outlet, Pending};
use futures::stream;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use http_body::Frame;
use http_body_util::{BodyExt, Either, StreamBody};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::App;
use super::auth::Pass;
use super::response::Response;

/// Proxies close a stream that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Events that the client has not been sent yet.
#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    filled: Notify,
}

#[derive(Default)]
struct State {
    events: Vec<u8>,
    is_closed: bool,
}

impl Outbox {
    pub fn push(&self, event: &str, line: &[u8]) {
        let mut state = self.state.lock();
        if !state.is_closed {
            // Some clients need the space after each colon.
            for part in [b"event: ", event.as_bytes(), b"\ndata: ", line, b"\n\n"] {
                state.events.extend_from_slice(part);
            }
            self.filled.notify_one();
        }
    }

    pub fn close(&self) {
        *self.state.lock() = State {
            events: Vec::new(),
            is_closed: true,
        };
    }
}

impl Outlet for Outbox {
    fn send(&self, message: Vec<u8>) {
        self.push("message", &message);
    }

    fn backlog(&self) -> u64 {
        self.state.lock().events.len() as u64
    }

    fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }
}

/// The reading end of an [`Outbox`], which closes when this is dropped.
#[derive(Default)]
pub struct Events(pub Arc<Outbox>);

impl Drop for Events {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Events {
    pub fn is_empty(&self) -> bool {
        self.0.state.lock().events.is_empty()
    }

    pub async fn arrival(&self) {
        while self.is_empty() {
            self.0.filled.notified().await;
        }
    }

    /// Streams the events until `last` is done, and then its reply if it has one.
    pub fn respond(self, app: Arc<App>, pass: Pass, last: Pending) -> Response {
        let stream = Stream {
            events: self,
            last: Some(last),
            app,
            pass,
        };
        let frames = stream::unfold(stream, |mut stream| async move {
            let chunk = stream.next().await?;
            let config = stream.app.server.snapshot().config.clone();
            let is_admitted = stream.app.auth.still_admits(&stream.pass, &config).await;
            is_admitted.then(|| (Ok(Frame::data(chunk)), stream))
        });
        let mut response = Response::new(Either::Right(StreamBody::new(frames).boxed_unsync()));
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }
}

struct Stream {
    events: Events,
    last: Option<Pending>,
    app: Arc<App>,
    pass: Pass,
}

impl Stream {
    async fn next(&mut self) -> Option<Bytes> {
        while self.events.is_empty() {
            let last = self.last.as_mut()?;
            tokio::select! {
                () = self.events.arrival() => {}
                () = tokio::time::sleep(KEEP_ALIVE) => return Some(Bytes::from_static(b":\n\n")),
                reply = last => {
                    self.last = None;
                    if let Some(reply) = reply {
                        self.events.0.send(reply.json);
                    }
                }
            }
        }
        Some(std::mem::take(&mut self.events.0.state.lock().events).into())
    }
}
