//! Requests made part by part, so that any part can be wrong.

use std::io::{self, Read, Write};

use cubby_sdk::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    Fields, FutureIncomingResponse, IncomingBody, Method, OutgoingBody, OutgoingRequest,
    RequestOptions, Scheme, http_error_code,
};
use wasip2::io::streams::StreamError;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    method: Option<String>,
    /// The scheme and the authority.
    origin: String,
    path: Option<String>,
    headers: Vec<(String, String)>,
    /// How many bytes to send.
    upload: u64,
    first_byte_ms: Option<u64>,
    between_bytes_ms: Option<u64>,
}

pub fn start(plan: &Plan) -> Result<FutureIncomingResponse> {
    let headers = Fields::new();
    for (name, value) in &plan.headers {
        headers.append(name, value.as_bytes())?;
    }
    let (scheme, authority) = plan.origin.split_once("://").unwrap();
    let method = Method::Other(plan.method.clone().unwrap_or_else(|| "GET".to_owned()));
    let request = OutgoingRequest::new(headers);
    (request.set_method(&method))
        .and(request.set_scheme(Some(&Scheme::Other(scheme.to_owned()))))
        .and(request.set_authority(Some(authority)))
        .and(request.set_path_with_query(plan.path.as_deref().or(Some("/"))))
        .map_err(|()| Error::failed("a part of the request is invalid"))?;

    let options = RequestOptions::new();
    let nanoseconds = |ms: Option<u64>| ms.map(|ms| ms * 1_000_000);
    (options.set_first_byte_timeout(nanoseconds(plan.first_byte_ms)))
        .and(options.set_between_bytes_timeout(nanoseconds(plan.between_bytes_ms)))
        .unwrap();

    let body = request.body().unwrap();
    let response = outgoing_handler::handle(request, Some(options))?;
    // If the upload is cut off, the response says why.
    let mut stream = body.write().unwrap();
    let _ = io::copy(&mut io::repeat(b'x').take(plan.upload), &mut stream);
    let _ = Write::flush(&mut stream);
    drop(stream);
    let _ = OutgoingBody::finish(body, None);
    Ok(response)
}

/// A failure tells what had been read by then.
pub fn finish(response: FutureIncomingResponse) -> Result<Value> {
    response.subscribe().block();
    let response = response.get().unwrap().unwrap()?;
    let headers = entries(&response.headers());
    let body = response.consume().unwrap();
    let stream = body.stream().unwrap();
    let mut bytes = Vec::new();
    loop {
        match stream.blocking_read(1 << 16) {
            Ok(chunk) => bytes.extend(chunk),
            Err(StreamError::Closed) => break,
            Err(StreamError::LastOperationFailed(error)) => {
                let (code, seen) = (http_error_code(&error), bytes.escape_ascii());
                return Err(Error::failed(format!("{code:?} after [{seen}]")));
            }
        }
    }
    drop(stream);
    let trailers = IncomingBody::finish(body);
    trailers.subscribe().block();
    let trailers = trailers.get().unwrap().unwrap()?;
    Ok(json!({
        "status": response.status(),
        "headers": headers,
        "body": String::from_utf8_lossy(&bytes),
        "trailers": trailers.as_ref().map(entries),
    }))
}

fn entries(fields: &Fields) -> Map<String, Value> {
    let entries = fields.entries().into_iter();
    entries
        .map(|(name, value)| (name, String::from_utf8_lossy(&value).into()))
        .collect()
}
