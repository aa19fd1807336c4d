//! Reads a request's body, within bounds of size and time, and of memory over all requests.

use std::collections::HashMap;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use cubby_model::Caller;
use cubby_protocol::RpcError;
use http::header::{CONNECTION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::BodyExt;
use parking_lot::Mutex;

use super::CLIENT_TIMEOUT;
use super::response::{Rejection, Result};

/// How many messages of the largest size may be arriving at once. Past that, each caller still has
/// room for one.
const MESSAGES: u64 = 16;
const DISCARD_TIME: Duration = Duration::from_secs(2);

/// The bytes held of bodies that have partly arrived.
#[derive(Default)]
pub struct Budget(Mutex<Held>);

#[derive(Default)]
struct Held {
    total: u64,
    by_caller: HashMap<Caller, u64>,
}

struct Share<'a> {
    budget: &'a Budget,
    caller: &'a Caller,
    bytes: u64,
}

impl Budget {
    pub async fn read(&self, body: Body, caller: &Caller, limit: u64) -> Result<Bytes> {
        let gathered = tokio::time::timeout(CLIENT_TIMEOUT, self.gather(body, caller, limit)).await;
        gathered.unwrap_or_else(|_| {
            let why = format!("The request's body did not arrive within {CLIENT_TIMEOUT:?}.");
            Err(Rejection::new(StatusCode::REQUEST_TIMEOUT, why))
        })
    }

    async fn gather(&self, mut body: Body, caller: &Caller, limit: u64) -> Result<Bytes> {
        let too_large =
            || Rejection::with_error(StatusCode::PAYLOAD_TOO_LARGE, &RpcError::too_large(limit));
        if body.size_hint().lower() > limit {
            return Err(too_large());
        }
        let mut share = Share {
            budget: self,
            caller,
            bytes: 0,
        };
        let mut gathered = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Rejection::new(StatusCode::BAD_REQUEST, error))?;
            let Ok(chunk) = frame.into_data() else {
                continue;
            };
            if (gathered.len() + chunk.len()) as u64 > limit {
                return Err(too_large());
            }
            if gathered.is_empty() && body.is_end_stream() {
                return Ok(chunk);
            }
            if !share.grow(chunk.len() as u64, limit) {
                let why = "Too many large messages are arriving for limits.message_size. Try again shortly.";
                return Err(
                    Rejection::new(StatusCode::SERVICE_UNAVAILABLE, why).header(RETRY_AFTER, "1")
                );
            }
            gathered.extend_from_slice(&chunk);
        }
        Ok(gathered.into())
    }
}

/// Reads past the body of a request that was answered without it. Else the connection would break
/// under a client that is still sending, or is about to repeat its request with a new token.
pub async fn discard(mut body: Body, response: &mut HeaderMap) {
    if body.is_end_stream() {
        return;
    }
    let to_end = async { while let Some(Ok(_)) = body.frame().await {} };
    if tokio::time::timeout(DISCARD_TIME, to_end).await.is_err() {
        response.insert(CONNECTION, HeaderValue::from_static("close"));
    }
}

impl Share<'_> {
    /// Whether there is room for it, where a message may have `limit` bytes.
    fn grow(&mut self, bytes: u64, limit: u64) -> bool {
        let held = &mut *self.budget.0.lock();
        let own = held.by_caller.entry(self.caller.clone()).or_default();
        self.bytes += bytes;
        *own += bytes;
        held.total += bytes;
        *own <= limit || held.total <= limit.saturating_mul(MESSAGES)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let held = &mut *self.budget.0.lock();
        held.total -= self.bytes;
        if let Some(own) = held.by_caller.get_mut(self.caller) {
            *own -= self.bytes;
            if *own == 0 {
                held.by_caller.remove(self.caller);
            }
        }
    }
}
