//! The limits on a body's size and pace.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use bytesize::ByteSize;
use cubby_model::{CallLog, Refusal};
use futures::stream;
use http::HeaderMap;
use http::header::CONTENT_LENGTH;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Limited, StreamBody};

use super::HttpError;
use crate::net::Permit;

pub type HttpBody = UnsyncBoxBody<Bytes, HttpError>;

#[derive(Clone)]
pub struct BodyLimit {
    bytes: u64,
    call_log: CallLog,
    /// Each limited body holds it: either one can keep the connection busy after the other ends.
    _permit: Arc<Permit>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Request,
    Response,
}

impl BodyLimit {
    pub fn new(bytes: u64, call_log: CallLog, permit: Permit) -> Self {
        Self {
            bytes,
            call_log,
            _permit: Arc::new(permit),
        }
    }

    /// Refuses a request that says that it is too long. A response is refused only when it is
    /// read past the limit, as a plugin may want just its start.
    pub fn check_declared(&self, request: &HeaderMap) -> Result<(), HttpError> {
        let declared = request.get(CONTENT_LENGTH);
        match declared.and_then(|length| length.to_str().ok()?.parse::<u64>().ok()) {
            Some(length) if length > self.bytes => Err(self.exceeded(Direction::Request)),
            _ => Ok(()),
        }
    }

    pub fn apply(&self, body: HttpBody, direction: Direction) -> HttpBody {
        let limit = self.clone();
        Limited::new(body, self.bytes.try_into().unwrap_or(usize::MAX))
            .map_err(move |error| match error.downcast() {
                Ok(bodys_own) => *bodys_own,
                Err(_) => limit.exceeded(direction),
            })
            .boxed_unsync()
    }

    fn exceeded(&self, direction: Direction) -> HttpError {
        let (verb, error) = match direction {
            Direction::Request => ("send", HttpError::RequestTooLarge),
            Direction::Response => ("receive", HttpError::ResponseTooLarge),
        };
        self.call_log.refused(Refusal::never(
            format!("{verb} an HTTP body of more than {}", ByteSize(self.bytes)),
            "The user can raise limits.http_body_size in cubby.toml.",
        ));
        error
    }
}

/// Fails the body if a frame takes longer than `timeout` to come.
pub fn with_frame_timeout(body: HttpBody, timeout: Option<Duration>) -> HttpBody {
    if timeout.is_none() {
        return body;
    }
    let frames = stream::try_unfold(body, move |mut body| async move {
        let frame = within(timeout, body.frame()).await;
        let frame = frame.ok_or(HttpError::ReadTimeout)?.transpose()?;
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
