//! Reads a request's body, within bounds of size and time, and of memory over all requests.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONNECTION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body::Body;
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::PATIENCE;
use super::response::{Refusal, Result};
use crate::executor;
use crate::mcp::RpcError;

/// How many messages of the largest size may be arriving at once.
const MESSAGES: u64 = 16;
const DISCARD_TIME: Duration = Duration::from_secs(2);

/// The bytes held of bodies that have partly arrived.
#[derive(Default)]
pub struct Budget(AtomicU64);

struct Share<'a> {
    budget: &'a Budget,
    bytes: u64,
}

impl Budget {
    pub async fn read(&self, body: Incoming, limit: u64) -> Result<Bytes> {
        let gathered = executor::within(PATIENCE, pin!(self.gather(body, limit))).await;
        gathered.unwrap_or_else(|| {
            let why = format!("The request's body did not arrive within {PATIENCE:?}.");
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, why))
        })
    }

    async fn gather(&self, mut body: Incoming, limit: u64) -> Result<Bytes> {
        let too_large =
            || Refusal::with_error(StatusCode::PAYLOAD_TOO_LARGE, &RpcError::too_large(limit));
        if body.size_hint().lower() > limit {
            return Err(too_large());
        }
        let mut share = Share {
            budget: self,
            bytes: 0,
        };
        let mut gathered = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))?;
            let Ok(chunk) = frame.into_data() else {
                continue;
            };
            if (gathered.len() + chunk.len()) as u64 > limit {
                return Err(too_large());
            }
            if gathered.is_empty() && body.is_end_stream() {
                return Ok(chunk);
            }
            if share.grow(chunk.len() as u64) > limit.saturating_mul(MESSAGES) {
                let why = "Too many large messages are arriving for limits.message_size. Try again shortly.";
                return Err(
                    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why).header(RETRY_AFTER, "1")
                );
            }
            gathered.extend_from_slice(&chunk);
        }
        Ok(gathered.into())
    }
}

/// Reads past the body of a request that was answered without it. Else the connection would break
/// under a client that is still sending, or is about to repeat its request with a new token.
pub async fn discard(mut body: Incoming, response: &mut HeaderMap) {
    let to_end = async { while let Some(Ok(_)) = body.frame().await {} };
    if tokio::time::timeout(DISCARD_TIME, to_end).await.is_err() {
        response.insert(CONNECTION, HeaderValue::from_static("close"));
    }
}

impl Share<'_> {
    /// Gives what all shares now come to.
    fn grow(&mut self, bytes: u64) -> u64 {
        self.bytes += bytes;
        self.budget.0.fetch_add(bytes, Ordering::Relaxed) + bytes
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget.0.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
