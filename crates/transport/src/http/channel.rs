//! HTTP+SSE, from 2024-11-05: one stream carries all that the server sends, and is the session.

use std::sync::Arc;
use std::time::Duration;

use axum::response::IntoResponse;
use cubby_config::Config;
use cubby_protocol::{Handled, Incoming, Outlet};
use futures::FutureExt;
use http::StatusCode;

use super::auth::Identity;
use super::events::{Events, Outbox};
use super::response::Response;
use super::sessions::Entry;
use super::{App, PATH};

/// What precedes the session's id in the URL to which its client posts.
pub const QUERY: &str = "session=";

impl App {
    pub(super) fn open_channel(self: &Arc<Self>, identity: Identity, config: &Config) -> Response {
        let events = Events::new(identity.caller.clone());
        let channel = Some(events.0.clone());
        let entry = self.sessions.open(
            identity.caller.clone(),
            Arc::default(),
            channel,
            config.http.sessions,
        );
        let url = format!("{PATH}?{QUERY}{}", entry.id);
        events.0.push("event: endpoint\ndata: ", url);
        let open = OpenChannel {
            app: self.clone(),
            entry,
        };
        events.respond(self.clone(), identity, open.ended().map(|()| None).boxed())
    }

    pub(super) async fn post_to_channel(
        self: &Arc<Self>,
        incoming: Incoming,
        identity: Identity,
        entry: &Entry,
        channel: &Arc<Outbox>,
    ) -> Response {
        // Replies must not pile up for a client that sends without reading.
        while channel.is_congested() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let had_handshake = entry.session.revision().is_some();
        let peer = entry.peer(identity.caller, channel.clone());
        match self.server.receive(incoming, &peer) {
            Handled::Done(None) => {}
            Handled::Done(Some(reply)) => {
                channel.message(reply.json);
            }
            Handled::Running(pending) => {
                let (pending, channel) = (self.watch(pending, None), channel.clone());
                let deliver =
                    pending.map(move |reply| reply.map(|reply| channel.message(reply.json)));
                self.server.work().spawn(deliver);
            }
        }
        if !had_handshake && entry.session.revision().is_some() {
            tokio::spawn(peer.announce_changes(self.server.clone()));
        }
        StatusCode::ACCEPTED.into_response()
    }
}

/// Ends the session when its stream is dropped.
struct OpenChannel {
    app: Arc<App>,
    entry: Arc<Entry>,
}

impl OpenChannel {
    async fn ended(self) {
        tokio::select! {
            () = self.entry.session.hung_up() => {}
            // Not as soon as it closes: the replies to running calls come this way.
            () = self.app.server.drained() => {}
        }
    }
}

impl Drop for OpenChannel {
    fn drop(&mut self) {
        self.app.sessions.end(&self.entry);
    }
}
