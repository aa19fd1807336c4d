//! The MCP endpoint: which transport a request belongs to, and the messages in its body.

use axum::extract::Request;
use axum::response::IntoResponse;
use cubby_model::Caller;
use cubby_protocol::{Incoming, Reply, Revision};
use http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, Method, StatusCode};

use super::capacity::ConnectionPermit;
use super::response::{self, Rejection, Response, Result};
use super::router::Context;
use super::streamable::SESSION;
use super::{channel, mirror, probes};

/// Some clients choose HTTP+SSE by this ending of the URL.
pub const SSE_PATH: &str = "/sse";

const TRACE_PARENT: HeaderName = HeaderName::from_static("traceparent");
const TRACE_STATE: HeaderName = HeaderName::from_static("tracestate");

pub async fn serve(cx: Context, request: Request) -> Result<Response> {
    let (app, config, (head, _)) = (&cx.app, &cx.config, request.into_parts());
    let identity = app.auth.admit(&head.headers, config).await?;
    ConnectionPermit::of(&head.extensions).mark_authenticated();
    probes::refuse_scraper(&identity.caller)?;
    let revision = text(&head.headers, &mirror::VERSION).and_then(Revision::named);
    let session_id =
        text(&head.headers, &SESSION).or_else(|| head.uri.query()?.strip_prefix(channel::QUERY));
    let session_id = session_id.filter(|_| !revision.is_some_and(Revision::is_stateless));
    let entry = session_id.map(|id| app.sessions.find(id, &identity.caller));
    match (&head.method, entry.transpose()?) {
        (&Method::POST, entry) => {
            let (server, caller) = (&app.server, &identity.caller);
            let incoming = read(&cx, &head.headers, caller).await?;
            for request in incoming.requests() {
                if let Err(error) = mirror::check(&head.headers, request, server, caller).await {
                    return Ok(response::json(
                        Reply::error(Some(&request.id), &error),
                        &identity.caller,
                    ));
                }
                if let Some(resource) = app.auth.resource(config) {
                    resource.check_scopes(request, caller, &server.snapshot())?;
                }
            }
            if let Some(entry) = &entry
                && let Some(channel) = &entry.channel
            {
                let posting = app.post_to_channel(incoming, identity, entry, channel);
                return Ok(posting.await);
            }
            // The last revision that had no such header.
            let presumed = revision.unwrap_or(Revision::V2025_03_26);
            let takes_streams = takes_streams(&head.headers);
            app.post(incoming, identity, presumed, takes_streams, entry, config)
                .await
        }
        (&Method::GET, Some(entry)) if entry.channel.is_none() => Ok(app.listen(entry, identity)),
        (&Method::GET, None) if revision.is_none() || head.uri.path() == SSE_PATH => {
            Ok(app.open_channel(identity, config))
        }
        (&Method::DELETE, Some(entry)) => {
            app.sessions.end(&entry);
            Ok(StatusCode::NO_CONTENT.into_response())
        }
        _ => {
            let why = "Send requests with POST. GET and DELETE are for sessions.";
            Err(Rejection::new(StatusCode::METHOD_NOT_ALLOWED, why)
                .header(ALLOW, "GET, POST, DELETE"))
        }
    }
}

async fn read(cx: &Context, headers: &HeaderMap, caller: &Caller) -> Result<Incoming> {
    if !text(headers, &CONTENT_TYPE).is_some_and(|kind| is_media_type(kind, "application/json")) {
        let why = "Send `Content-Type: application/json`.";
        return Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
    }
    let (app, limits) = (&cx.app, &cx.config.limits);
    let bytes = app.bodies.read(cx.take_body(), caller, limits.message_size);
    let mut incoming = Incoming::parse(&bytes.await?, limits);
    app.drain.admit(&incoming)?;
    if app.server.gate().traces().is_some()
        && let Some(parent) = text(headers, &TRACE_PARENT)
    {
        incoming.inherit_trace(parent, text(headers, &TRACE_STATE));
    }
    Ok(incoming)
}

fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn is_media_type(value: &str, expected: &str) -> bool {
    value
        .split(';')
        .next()
        .is_some_and(|kind| kind.trim().eq_ignore_ascii_case(expected))
}

fn takes_streams(headers: &HeaderMap) -> bool {
    let lists = headers
        .get_all(ACCEPT)
        .iter()
        .filter_map(|list| list.to_str().ok());
    let is_stream = |kind| {
        ["text/event-stream", "text/*", "*/*"]
            .iter()
            .any(|stream| is_media_type(kind, stream))
    };
    !headers.contains_key(ACCEPT) || lists.flat_map(|list| list.split(',')).any(is_stream)
}
