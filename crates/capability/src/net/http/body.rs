//! The limits on a body's size and pace.

use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use cubby_model::{CallLog, Refusal};
use futures::stream;
use http::HeaderMap;
use http::header::CONTENT_LENGTH;
use http_body_util::{BodyExt, Limited, StreamBody};
use wasmtime_wasi_http::{Error, WasiBody};

use crate::net::Slot;

#[derive(Clone)]
pub struct BodyLimit {
    bytes: u64,
    call_log: CallLog,
    /// Each limited body holds it: either one can keep the connection busy after the other ends.
    _slot: Arc<Slot>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Request,
    Response,
}

impl BodyLimit {
    pub fn new(bytes: u64, call_log: CallLog, slot: Slot) -> Self {
        Self {
            bytes,
            call_log,
            _slot: Arc::new(slot),
        }
    }

    /// Refuses a request that says that it is too long. A response is refused only when it is
    /// read past the limit, as a plugin may want just its start.
    pub fn check_declared(&self, request: &HeaderMap) -> Result<(), Error> {
        let declared = request.get(CONTENT_LENGTH);
        match declared.and_then(|length| length.to_str().ok()?.parse::<u64>().ok()) {
            Some(length) if length > self.bytes => Err(self.exceeded(Direction::Request)),
            _ => Ok(()),
        }
    }

    pub fn apply(&self, body: WasiBody, direction: Direction) -> WasiBody {
        let limit = self.clone();
        Limited::new(body, self.bytes.try_into().unwrap_or(usize::MAX))
            .map_err(move |error| match error.downcast() {
                Ok(bodys_own) => *bodys_own,
                Err(_) => limit.exceeded(direction),
            })
            .boxed_unsync()
    }

    fn exceeded(&self, direction: Direction) -> Error {
        let (verb, error) = match direction {
            Direction::Request => ("send", Error::HttpRequestBodySize(None)),
            Direction::Response => ("receive", Error::HttpResponseBodySize(None)),
        };
        self.call_log.refused(Refusal::never(
            format!("{verb} an HTTP body of more than {}", ByteSize(self.bytes)),
            "The user can raise limits.http_body_size in cubby.toml.",
        ));
        error
    }
}

/// Fails the body if a frame takes longer than `patience` to come.
pub fn paced(body: WasiBody, patience: Option<Duration>) -> WasiBody {
    if patience.is_none() {
        return body;
    }
    let frames = stream::try_unfold(body, move |mut body| async move {
        let frame = within(patience, body.frame()).await;
        let frame = frame.ok_or(Error::ConnectionReadTimeout)?.transpose()?;
        Ok(frame.map(|frame| (frame, body)))
    });
    StreamBody::new(frames).boxed_unsync()
}

/// Gives `None` if there is a time limit and `work` outlasts it.
pub async fn within<F: Future>(limit: Option<Duration>, work: F) -> Option<F::Output> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.ok(),
        None => Some(work.await),
    }
}
