//! Streamable HTTP: each reply goes back on its own request, as JSON unless something precedes it.

use std::sync::Arc;

use axum::response::IntoResponse;
use cubby_config::Config;
use cubby_protocol::{Handled, Incoming, Message, Peer, Pending, Revision, Session};
use futures::{FutureExt, future};
use http::{HeaderName, HeaderValue, StatusCode};

use super::App;
use super::auth::Identity;
use super::events::Events;
use super::response::{self, Rejection, Response, Result};
use super::sessions::Entry;

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

impl App {
    pub(super) async fn post(
        self: &Arc<Self>,
        incoming: Incoming,
        identity: Identity,
        presumed: Revision,
        takes_streams: bool,
        entry: Option<Arc<Entry>>,
        config: &Config,
    ) -> Result<Response> {
        let method = match &incoming {
            Incoming::One(Message::Request(request)) => request.method.as_str(),
            _ => "",
        };
        let listens = method == "subscriptions/listen";
        let identity = match listens {
            true => identity,
            false => identity.until_reply(),
        };
        let events = Events::new(identity.caller.clone());
        if !takes_streams {
            if listens {
                let why = "To listen, accept text/event-stream.";
                return Err(Rejection::new(StatusCode::NOT_ACCEPTABLE, why));
            }
            events.0.close();
        }
        let new_session = (method == "initialize" && entry.is_none()).then(Arc::<Session>::default);
        let peer = Peer {
            caller: identity.caller.clone(),
            session: entry
                .as_ref()
                .map(|entry| entry.session.clone())
                .or_else(|| new_session.clone()),
            presumed,
            outlet: events.0.clone(),
        };
        let reply = match self.server.receive(incoming, &peer) {
            Handled::Done(None) => return Ok(StatusCode::ACCEPTED.into_response()),
            Handled::Done(reply) => reply,
            Handled::Running(pending) => {
                let mut pending = self.watch(pending, entry);
                tokio::select! {
                    biased;
                    reply = &mut pending => reply,
                    () = events.arrival() => return Ok(events.respond(self.clone(), identity, pending)),
                }
            }
        };
        let mut response = match reply {
            Some(reply) if events.is_empty() => response::json(reply, &peer.caller),
            reply => events.respond(self.clone(), identity, future::ready(reply).boxed()),
        };
        if let Some(session) = new_session.filter(|session| session.revision().is_some()) {
            let entry = self
                .sessions
                .open(peer.caller, session, None, config.http.sessions);
            response
                .headers_mut()
                .extend(HeaderValue::from_str(&entry.id).map(|id| (SESSION, id)));
        }
        Ok(response)
    }

    /// Without a session, a client cancels by disconnecting, which drops what this gives. Within
    /// one, a disconnection means nothing, and the call goes on.
    pub(super) fn watch(self: &Arc<Self>, pending: Pending, entry: Option<Arc<Entry>>) -> Pending {
        let is_in_session = entry.is_some();
        let watched = async move {
            let _held = entry;
            pending.await
        };
        if is_in_session {
            tokio::spawn(watched)
                .map(|reply| reply.ok().flatten())
                .boxed()
        } else {
            watched.boxed()
        }
    }

    /// A session's stream for what belongs to no request. The newest takes over from any other.
    pub(super) fn listen(self: &Arc<Self>, entry: Arc<Entry>, identity: Identity) -> Response {
        let events = Events::new(identity.caller.clone());
        let peer = entry.peer(identity.caller.clone(), events.0.clone());
        let replaced = entry.replace_listener();
        let server = self.server.clone();
        let announcing = async move {
            let _held = entry;
            tokio::select! {
                () = peer.announce_changes(server.clone()) => None,
                () = replaced.cancelled() => None,
                () = server.closed() => None,
            }
        };
        // Spawned, so that a stream whose client has stopped reading still gives way.
        let announcing = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(announcing));
        events.respond(
            self.clone(),
            identity,
            announcing.map(|reply| reply.ok().flatten()).boxed(),
        )
    }
}
