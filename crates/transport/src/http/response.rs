//! Responses that are not streams.

use std::fmt::Display;

use axum::body::Body;
use axum::response::IntoResponse;
pub use axum::response::Response;
use bytes::Bytes;
use cubby_model::Caller;
use cubby_protocol::{Disposition, Reply, RpcError};
use cubby_support::memory::Unread;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use serde::Serialize;

/// Why a request goes no further. Its body is a JSON-RPC error, which clients show.
pub struct Rejection(Box<Response>);

pub type Result<T> = std::result::Result<T, Rejection>;

impl Rejection {
    pub fn new(status: StatusCode, why: impl Display) -> Self {
        Self::with_error(status, &RpcError::invalid_request(why))
    }

    pub fn with_error(status: StatusCode, error: &RpcError) -> Self {
        let response = uncached("application/json", Reply::error(None, error).json);
        Self(Box::new((status, response).into_response()))
    }

    pub fn header(mut self, name: HeaderName, value: impl TryInto<HeaderValue>) -> Self {
        let header = value.try_into().ok().map(|value| (name, value));
        self.0.headers_mut().extend(header);
        self
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        *self.0
    }
}

/// It counts against the memory budget until `caller` has read it.
pub fn json(reply: Reply, caller: &Caller) -> Response {
    let body = Body::from(Bytes::from_owner(Unread::new(caller, reply.json)));
    let status = match reply.disposition {
        Disposition::Served => StatusCode::OK,
        Disposition::Malformed => StatusCode::BAD_REQUEST,
        Disposition::UnknownMethod => StatusCode::NOT_FOUND,
    };
    let media_type = HeaderValue::from_static("application/json");
    (status, [(CONTENT_TYPE, media_type)], body).into_response()
}

/// JSON that is not JSON-RPC.
pub fn document(value: &impl Serialize) -> Response {
    let body = serde_json::to_vec(value).expect("a document is JSON");
    uncached("application/json", body)
}

pub fn uncached(media_type: &'static str, body: impl Into<Body>) -> Response {
    let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "no-store")];
    (headers, body.into()).into_response()
}
