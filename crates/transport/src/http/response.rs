//! Responses that are not streams.

use std::convert::Infallible;
use std::fmt::Display;

use bytes::Bytes;
use cubby_protocol::{Disposition, Reply, RpcError};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{Either, Full};
use serde::Serialize;

const USUAL_REQUEST_HEADERS: usize = 12;

pub type Response = http::Response<Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>>;

/// Why a request goes no further. Its body is a JSON-RPC error, which clients show.
pub struct Refusal(Box<Response>);

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(status: StatusCode, why: impl Display) -> Self {
        Self::with_error(status, &RpcError::invalid_request(why))
    }

    pub fn with_error(status: StatusCode, error: &RpcError) -> Self {
        let mut response = json(Reply::error(None, error));
        *response.status_mut() = status;
        Self(Box::new(response))
    }

    pub fn header(mut self, name: HeaderName, value: impl TryInto<HeaderValue>) -> Self {
        let header = value.try_into().ok().map(|value| (name, value));
        self.0.headers_mut().extend(header);
        self
    }

    pub fn into_response(self) -> Response {
        *self.0
    }
}

pub fn json(reply: Reply) -> Response {
    let mut response = Response::new(Either::Left(reply.json.into()));
    *response.status_mut() = match reply.disposition {
        Disposition::Served => StatusCode::OK,
        Disposition::Malformed => StatusCode::BAD_REQUEST,
        Disposition::UnknownMethod => StatusCode::NOT_FOUND,
    };
    // hyper reads the next request's headers into this map.
    response.headers_mut().reserve(USUAL_REQUEST_HEADERS);
    response.headers_mut().insert(
        CONTENT_TYPE,
        const { HeaderValue::from_static("application/json") },
    );
    response
}

/// JSON that is not JSON-RPC.
pub fn document(value: &impl Serialize) -> Response {
    let body = serde_json::to_vec(value).expect("a document is JSON");
    uncached("application/json", body)
}

pub fn uncached(media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Either::Left(Full::new(body.into())));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Either::Left(Full::default()));
    *response.status_mut() = status;
    response
}
