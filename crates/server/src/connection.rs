//! One run of a server, from its handshake to its end.

use std::future::ready;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cubby_backend::PluginGrants;
use cubby_model::{Caller, Exceeded, Request};
use cubby_sandbox::RunError;
use cubby_support::memory;
use futures::SinkExt;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, PingRequest, ProtocolVersion,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, ServiceError};
use rmcp::{Peer, RoleClient};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::activity::Activity;
use crate::questions::{Handler, Inbox};
use crate::server::{Location, Server, Transport};
use crate::{pipes, remote};

/// How long an HTTP caller's instance lasts without a request.
const IDLE_LIMIT: Duration = Duration::from_mins(10);
/// How long a server has to show that it is not stuck.
const PULSE_LIMIT: Duration = Duration::from_secs(2);
/// A server's exit and the end of its output come at nearly the same time, in either order.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub struct Connection {
    pub server: Arc<Server>,
    pub grants: Arc<PluginGrants>,
    pub caller: Caller,
    pub activity: Arc<Activity>,
    pub inbox: Inbox,
    /// Told when the server says that its tools or prompts have changed.
    pub lists_changed: Notify,
    /// The server's own requests whose replies it has not been sent.
    pub unanswered: AtomicUsize,
    state: watch::Sender<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Starting,
    Ready(Peer<RoleClient>),
    Ended(Ending),
}

/// Reads on from "`plugin` has started afresh, as ".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Ending {
    #[error("it had failed")]
    Failed(RunError),
    #[error("it had stopped answering")]
    Stuck,
    #[error("it had been idle")]
    Idle,
    #[error("memory was short")]
    Evicted,
    #[error("its file or its settings changed")]
    Replaced,
    #[error("it {0}")]
    Remote(remote::Failure),
}

impl Connection {
    pub fn new(server: Arc<Server>, caller: Caller) -> Self {
        Self {
            grants: server.grants.clone(),
            server,
            unanswered: AtomicUsize::new(0),
            caller,
            activity: Arc::default(),
            inbox: Inbox::default(),
            lists_changed: Notify::new(),
            state: watch::Sender::default(),
        }
    }

    /// Runs the server until it ends, or is stopped.
    pub async fn run(self: &Arc<Self>, request: &Request) {
        let unneeded = || async {
            tokio::select! {
                () = sleep(IDLE_LIMIT) => Ending::Idle,
                () = memory::shortage() => Ending::Evicted,
            }
        };
        let stop = |ending| self.stop(ending);
        tokio::select! {
            ending = self.serve(request) => stop(ending),
            () = self.activity.when_idle(unneeded, stop), if self.caller != Caller::Local => {}
            _ = self.ended() => {}
        }
    }

    async fn serve(self: &Arc<Self>, request: &Request) -> Ending {
        let discover = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        };
        // Some older servers crash on anything that comes before `initialize`.
        let mut lifecycles = [ClientLifecycleMode::Initialize, discover];
        if self.server.listing().is_stateless {
            lifecycles.reverse();
        }
        let mut refusal = String::new();
        for lifecycle in lifecycles {
            let is_initialize = matches!(lifecycle, ClientLifecycleMode::Initialize);
            match self.talk(lifecycle, request).await {
                Ok(ending) => return ending,
                Err(why) if is_initialize => refusal = why,
                Err(_) => {}
            }
        }
        let why = format!("it refused MCP's handshake: {refusal:.500}");
        Ending::Failed(RunError::Rejected(why))
    }

    /// An error is the server's reason for refusing this kind of handshake.
    async fn talk(
        self: &Arc<Self>,
        lifecycle: ClientLifecycleMode,
        request: &Request,
    ) -> Result<Ending, String> {
        let Transport {
            sink,
            stream,
            mut running,
        } = match &self.server.location {
            Location::Remote(endpoint) => endpoint.start(self.clone()),
            Location::Sandbox(command) => {
                match pipes::start(command, request, self.clone()).await {
                    Ok(transport) => transport,
                    Err(error) => return Ok(Ending::Failed(error)),
                }
            }
        };
        let connection = self.clone();
        let sink = sink.with(move |message: ClientJsonRpcMessage| {
            if matches!(
                message,
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)
            ) {
                connection.unanswered.fetch_sub(1, Ordering::Relaxed);
            }
            ready(std::io::Result::Ok(message))
        });
        let mut talking = pin!(async {
            let handler = Handler::new(self.clone(), request);
            let service = handler
                .serve_with_lifecycle((sink, stream), lifecycle)
                .await?;
            // Libraries probe the machine as they load, and this server has started without what they sought.
            self.activity.excuse_refusals(|_| true);
            self.advance(State::Ready(service.peer().clone()));
            drop(service.waiting().await);
            Ok(())
        });
        let talked = tokio::select! {
            ending = &mut running => {
                drop(timeout(LAST_WORDS, talking).await);
                return Ok(ending);
            }
            talked = &mut talking => talked,
        };
        match talked {
            Ok(())
            | Err(
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            ) => {
                let silent = RunError::Malformed("it has stopped speaking MCP".into());
                Ok(timeout(LAST_WORDS, running)
                    .await
                    .unwrap_or(Ending::Failed(silent)))
            }
            Err(ClientInitializeError::JsonRpcError(error)) => Err(error.message.into_owned()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn advance(&self, next: State) {
        self.state.send_if_modified(|state| {
            let goes_on = !matches!(state, State::Ended(_));
            if goes_on {
                *state = next;
            }
            goes_on
        });
    }

    pub fn stop(&self, ending: Ending) {
        self.advance(State::Ended(ending));
    }

    pub fn stop_for_long_line(&self) {
        let exceeded = Exceeded::Result(self.grants.limits.result_size);
        self.stop(Ending::Failed(exceeded.into()));
    }

    pub fn ending(&self) -> Option<Ending> {
        match &*self.state.borrow() {
            State::Ended(ending) => Some(ending.clone()),
            _ => None,
        }
    }

    pub async fn ended(&self) -> Ending {
        let mut changes = self.state.subscribe();
        loop {
            match self.ending() {
                Some(ending) => return ending,
                None => drop(changes.changed().await),
            }
        }
    }

    /// Waits for the handshake.
    pub async fn peer(&self) -> Result<Peer<RoleClient>, Ending> {
        let mut changes = self.state.subscribe();
        loop {
            match &*changes.borrow_and_update() {
                State::Starting => {}
                State::Ready(peer) => return Ok(peer.clone()),
                State::Ended(ending) => return Err(ending.clone()),
            }
            drop(changes.changed().await);
        }
    }

    /// After a request was given up: stops a server that is stuck on it.
    pub async fn check_pulse(&self) {
        // A remote server's requests don't hold one another up, but for its handshake.
        if self.server.is_remote() && !matches!(*self.state.borrow(), State::Starting) {
            return;
        }
        let _running = self.activity.demand();
        let ping = async {
            let ping = ClientRequest::PingRequest(PingRequest::default());
            let answer = self.peer().await.ok()?.send_request(ping).await;
            // MCP 2026-07-28 has no `ping`, and an error is an answer too.
            matches!(answer, Ok(_) | Err(ServiceError::McpError(_))).then_some(())
        };
        if !matches!(timeout(PULSE_LIMIT, ping).await, Ok(Some(()))) {
            self.stop(Ending::Stuck);
        }
    }
}
