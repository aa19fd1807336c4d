//! Takes each message to what handles it, and keeps track of the requests that have to wait.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use cubby_model::RequestId;
use cubby_support::executor::{self, Started};
use futures::FutureExt;
use futures::future::{self, BoxFuture};
use tokio_util::task::AbortOnDropHandle;

use super::client::Client;
use super::error::Result;
use super::exchange::Exchange;
use super::wire::params::Params;
use super::{Incoming, Message, Peer, Reply, Request, Revision, RpcError, Server};

pub enum Handled {
    /// With the reply, if the message calls for one.
    Done(Option<Reply>),
    Running(Pending),
}

/// Gives the reply, or none if the client cancelled the request. Dropping it cancels too.
pub type Pending = BoxFuture<'static, Option<Reply>>;

impl Server {
    /// Does as much as can be done without waiting, on the calling thread.
    pub fn receive(self: &Arc<Self>, incoming: Incoming, peer: &Peer) -> Handled {
        match incoming {
            Incoming::One(message) => self.receive_one(message, peer),
            Incoming::Batch(messages) => self.receive_batch(messages, peer),
        }
    }

    fn receive_one(self: &Arc<Self>, message: Message, peer: &Peer) -> Handled {
        match (message, &peer.session) {
            (Message::Request(request), _) => return self.start(request, peer),
            (Message::Invalid(reply), _) => return Handled::Done(Some(reply)),
            (Message::Response { id, outcome }, Some(session)) => session.answered(&id, outcome),
            (Message::Notification { method, params }, Some(session)) => {
                match (method.as_str(), params.request_id) {
                    ("notifications/cancelled", Some(id)) => session.cancel(&id),
                    ("notifications/roots/list_changed", _) => {
                        let state = &mut *session.state.lock();
                        state.workspace = None;
                        state.roots_changes += 1;
                    }
                    _ => {}
                }
            }
            (Message::Response { .. } | Message::Notification { .. }, None) => {}
        }
        Handled::Done(None)
    }

    fn receive_batch(self: &Arc<Self>, messages: Vec<Message>, peer: &Peer) -> Handled {
        let agreed = peer.session.as_ref().and_then(|session| session.revision());
        if agreed.unwrap_or(peer.presumed) != Revision::V2025_03_26 {
            let why = "Only MCP 2025-03-26 has batches. Send each message by itself.";
            return Handled::Done(Some(Reply::error(None, &RpcError::invalid_request(why))));
        }
        let (mut replies, mut running) = (Vec::new(), Vec::new());
        for message in messages {
            match self.receive_one(message, peer) {
                Handled::Done(reply) => replies.extend(reply),
                Handled::Running(pending) => running.push(pending),
            }
        }
        if running.is_empty() {
            return Handled::Done(Reply::batch(replies));
        }
        Handled::Running(Box::pin(async move {
            replies.extend(future::join_all(running).await.into_iter().flatten());
            Reply::batch(replies)
        }))
    }

    fn start(self: &Arc<Self>, mut request: Request, peer: &Peer) -> Handled {
        let client = match self.admit(&mut request, peer) {
            Ok(client) => client,
            Err(error) => return Handled::Done(Some(Reply::error(Some(&request.id), &error))),
        };
        let registration = peer.session.clone().map(|it| (it, request.id.get().into()));
        let mut exchange = Exchange {
            server: self.clone(),
            peer: peer.clone(),
            client,
            id: request.id,
            log_id: RequestId::next(),
            params: request.params,
            first_wait: OnceLock::new(),
        };
        let server = self.clone();
        let started = executor::start(async move {
            let outcome = tokio::select! {
                biased;
                outcome = AssertUnwindSafe(exchange.serve(&request.method)).catch_unwind() => outcome,
                error = server.stopped() => Ok(Err(error)),
            };
            outcome
                .unwrap_or_else(|_| Err(RpcError::panicked(exchange.log_id)))
                .unwrap_or_else(|error| Reply::error(Some(&exchange.id), &error))
        });
        let task = match started {
            Started::Done(reply) => return Handled::Done(Some(reply)),
            Started::Running(task) => AbortOnDropHandle::new(task),
        };
        let registered =
            registration.map(|(session, id)| session.register(id, task.abort_handle()));
        let working = self.work().token();
        Handled::Running(Box::pin(async move {
            let _held = (registered, working);
            task.await.ok()
        }))
    }

    /// Says who the client of this request is, if the request may begin.
    fn admit(&self, request: &mut Request, peer: &Peer) -> Result<Client> {
        let described = described_client(&request.method, &mut request.params)?;
        let Some(session) = &peer.session else {
            return Ok(described.unwrap_or_else(|| Client::of(peer.presumed)));
        };
        let state = session.state.lock();
        if state.running.contains_key(request.id.get()) {
            return Err(RpcError::invalid_request(
                "A request with this id is still running.",
            ));
        }
        // The gate bounds calls, and says when to retry. This is for those that wait outside it.
        let limits = &self.snapshot().config.limits;
        if state.running.len() / 2 > limits.calls as usize + limits.calls_waiting as usize {
            return Err(RpcError::internal(
                "This client has too many requests open for limits.calls_waiting. Let some end first.",
            ));
        }
        let client = described.or_else(|| state.client.clone());
        Ok(client.unwrap_or_else(|| Client::of(peer.presumed)))
    }
}

/// The client as the request's own `_meta` describes it, which it does from 2026-07-28 on.
fn described_client(method: &str, params: &mut Params) -> Result<Option<Client>> {
    let Some(name) = params.revision() else {
        let has_capabilities = matches!(&params.meta, Some(meta) if meta.capabilities.is_some());
        if has_capabilities || matches!(method, "server/discover" | "subscriptions/listen") {
            return Err(RpcError::missing_meta("protocolVersion"));
        }
        return Ok(None);
    };
    let revision = Revision::named(name).ok_or_else(|| RpcError::unsupported_revision(name))?;
    let Some(meta) = params.meta.as_mut().filter(|_| revision.is_stateless()) else {
        return Ok(None);
    };
    let capabilities = meta.capabilities.take();
    let capabilities = capabilities.ok_or_else(|| RpcError::missing_meta("clientCapabilities"))?;
    let mut client = Client::of(revision).with_capabilities(capabilities)?;
    client.log_level = meta.log_level;
    client.profile = meta.profile;
    Ok(Some(client))
}
