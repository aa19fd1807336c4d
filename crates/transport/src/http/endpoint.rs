//! What each HTTP request means.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use cubby_config::Config;
use cubby_model::Caller;
use cubby_protocol::{Incoming, Reply, Revision};
use http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method, StatusCode};
use http_body::Body as _;

use super::capacity::Place;
use super::connections::Site;
use super::response::{self, Refusal, Response, Result};
use super::streamable::{Post, SESSION};
use super::{App, PATH, approvers, body, channel, mirror, oauth, origin, probes};

/// Some clients choose HTTP+SSE by this ending of the URL.
const SSE_PATH: &str = "/sse";

const TRACE_PARENT: HeaderName = HeaderName::from_static("traceparent");
const TRACE_STATE: HeaderName = HeaderName::from_static("tracestate");

type Body = hyper::body::Incoming;

impl Site for App {
    async fn respond(self: &Arc<Self>, request: http::Request<Body>, place: &Place) -> Response {
        let config = self.server.snapshot().config.clone();
        let (head, body) = request.into_parts();
        if probes::is_probe(&head) {
            return Box::pin(self.probe(&head)).await;
        }
        let other_origin = match origin::check(&head.headers, &config.http) {
            Ok(other_origin) => other_origin,
            Err(refusal) => return refusal.into_response(),
        };
        let mut unread = Some(body);
        let mut response = if other_origin.is_some() && head.method == Method::OPTIONS {
            origin::preflight(&head.headers)
        } else {
            self.route(&head, &mut unread, place, &config)
                .await
                .unwrap_or_else(Refusal::into_response)
        };
        if let Some(body) = unread.filter(|body| !body.is_end_stream()) {
            Box::pin(body::discard(body, response.headers_mut())).await;
        }
        if let Some(other_origin) = other_origin {
            origin::share_with(other_origin, response.headers_mut());
        }
        self.drain.see_off(response.headers_mut());
        response
    }
}

impl App {
    async fn route(
        self: &Arc<Self>,
        head: &Parts,
        body: &mut Option<Body>,
        place: &Place,
        config: &Config,
    ) -> Result<Response> {
        let path = head.uri.path().trim_end_matches('/');
        if path == probes::METRICS_PATH && head.method == Method::GET {
            return Box::pin(self.metrics(&head.headers, config)).await;
        }
        if path != PATH && path != SSE_PATH {
            return Box::pin(self.route_other(head, body, path, config)).await;
        }
        let pass = self.auth.admit(&head.headers, config).await?;
        place.keep();
        probes::refuse_scraper(&pass.caller)?;
        let revision = text(&head.headers, &mirror::VERSION).and_then(Revision::named);
        let session_id = text(&head.headers, &SESSION)
            .or_else(|| head.uri.query()?.strip_prefix(channel::QUERY));
        let session_id = session_id.filter(|_| !revision.is_some_and(Revision::is_stateless));
        let entry = session_id
            .map(|id| self.sessions.find(id, &pass.caller))
            .transpose()?;
        match (&head.method, entry) {
            (&Method::POST, entry) if let Some(body) = body.take() => {
                let incoming = self.read(&head.headers, body, &pass.caller, config).await?;
                for request in incoming.requests() {
                    let (server, caller) = (&self.server, &pass.caller);
                    if let Err(error) = mirror::check(&head.headers, request, server, caller).await
                    {
                        return Ok(response::json(Reply::error(Some(&request.id), &error)));
                    }
                    if let Some(resource) = self.auth.resource(config) {
                        resource.check_scopes(request, caller, &server.snapshot())?;
                    }
                }
                if let Some(entry) = &entry
                    && let Some(channel) = &entry.channel
                {
                    return Ok(self.post_to_channel(incoming, pass, entry, channel).await);
                }
                let post = Post {
                    incoming,
                    pass,
                    // The last revision that had no such header.
                    presumed: revision.unwrap_or(Revision::V2025_03_26),
                    takes_streams: takes_streams(&head.headers),
                };
                keep_in_step().await;
                let response = self.post(post, entry, config).await;
                keep_in_step().await;
                response
            }
            (&Method::GET, Some(entry)) if entry.channel.is_none() => Ok(self.listen(entry, pass)),
            (&Method::GET, None) if revision.is_none() || path == SSE_PATH => {
                Ok(self.open_channel(pass, config))
            }
            (&Method::DELETE, Some(entry)) => {
                self.sessions.end(&entry);
                Ok(response::empty(StatusCode::NO_CONTENT))
            }
            _ => {
                let why = "Send requests with POST. GET and DELETE are for sessions.";
                Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, why)
                    .header(ALLOW, "GET, POST, DELETE"))
            }
        }
    }

    /// All that is not MCP.
    async fn route_other(
        &self,
        head: &Parts,
        body: &mut Option<Body>,
        path: &str,
        config: &Config,
    ) -> Result<Response> {
        if (path.strip_prefix(cubby_accounts::PAGE))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            return Ok(self.serve_accounts(head, body, config).await);
        }
        if let Some(rest) = path.strip_prefix(approvers::PATH) {
            return self.serve_approver(head, rest, config).await;
        }
        if let Some("" | PATH) = path.strip_prefix(oauth::METADATA_PATH)
            && let Some(resource) = self.auth.resource(config)
        {
            return Ok(resource.metadata());
        }
        let why = format!("MCP is served at {PATH}.");
        Err(Refusal::new(StatusCode::NOT_FOUND, why))
    }

    async fn read(
        &self,
        headers: &HeaderMap,
        body: Body,
        caller: &Caller,
        config: &Config,
    ) -> Result<Incoming> {
        if !text(headers, &CONTENT_TYPE).is_some_and(|kind| is_media_type(kind, "application/json"))
        {
            return Err(Refusal::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send `Content-Type: application/json`.",
            ));
        }
        let bytes = self
            .bodies
            .read(body, caller, config.limits.message_size)
            .await?;
        let mut incoming = Incoming::parse(&bytes, &config.limits);
        self.drain.admit(&incoming)?;
        if self.server.gate().traces().is_some()
            && let Some(parent) = text(headers, &TRACE_PARENT)
        {
            incoming.inherit_trace(parent, text(headers, &TRACE_STATE));
        }
        Ok(incoming)
    }
}

/// Lets the other ready connections catch up, so that a thread reads many requests, then runs them,
/// then writes their replies. The code of one such step fits the processor's caches, and that of all
/// three does not. Tokio's own yield would also ask the system for news each time.
async fn keep_in_step() {
    let mut has_yielded = false;
    let yield_once = |context: &mut Context<'_>| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    };
    poll_fn(yield_once).await;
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
