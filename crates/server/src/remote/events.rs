//! A response's server-sent events, each within a bound.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytesize::ByteSize;
use cubby_capability::net::http::{HttpBody, HttpError};
use futures::{StreamExt, TryStreamExt, future};
use http::HeaderValue;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use sse_stream::{Sse, SseStream};

use super::Failure;
use super::client::{Response, media_type};

pub const MEDIA_TYPE: &str = "text/event-stream";

/// The bounds on the pause before a stream is taken up again.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Events {
    stream: SseStream<HttpBody>,
    /// The bytes that have come since the last event.
    pending: Arc<AtomicUsize>,
    max_bytes: usize,
}

/// Where and when to take up a stream that has ended.
pub struct Cursor {
    pub last_id: Option<HeaderValue>,
    pub pause: Duration,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            last_id: None,
            pause: Duration::from_secs(1),
        }
    }
}

impl Events {
    pub fn of(response: Response, max_bytes: usize) -> Result<Self, Failure> {
        match media_type(&response).as_str() {
            MEDIA_TYPE => {}
            "" => return Err(Failure::NotMcp("an empty reply".into())),
            other => return Err(Failure::NotMcp(format!("{other:.100}"))),
        }
        let pending = Arc::new(AtomicUsize::new(0));
        let counted = pending.clone();
        let frames = BodyStream::new(response.into_body()).and_then(move |frame| {
            let length = frame.data_ref().map_or(0, |data| data.len());
            future::ready(
                match counted.fetch_add(length, Ordering::Relaxed) + length {
                    total if total > max_bytes => Err(HttpError::ResponseTooLarge),
                    _ => Ok(frame),
                },
            )
        });
        Ok(Self {
            stream: SseStream::new(StreamBody::new(frames).boxed_unsync()),
            pending,
            max_bytes,
        })
    }

    /// The next one that has data, or None once the stream has ended or broken.
    pub async fn next(&mut self, cursor: &mut Cursor) -> Result<Option<Sse>, Failure> {
        while let Some(Ok(event)) = self.stream.next().await {
            self.pending.store(0, Ordering::Relaxed);
            if let Some(id) = &event.id {
                cursor.last_id = id.parse().ok().filter(|_| !id.is_empty());
            }
            if let Some(millis) = event.retry {
                cursor.pause = Duration::from_millis(millis).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            }
            if event.data.as_ref().is_some_and(|data| !data.is_empty()) {
                return Ok(Some(event));
            }
        }
        match self.pending.load(Ordering::Relaxed) > self.max_bytes {
            true => Err(Failure::TooLong(ByteSize(self.max_bytes as u64))),
            false => Ok(None),
        }
    }
}
