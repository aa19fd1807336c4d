//! One run of a server, from its handshake to its end, and what it says unasked.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use cubby_backend::PluginGrants;
use cubby_model::{Caller, Exceeded, Level, ListKind, MAX_NOTICE_BYTES, Progress, Request};
use cubby_sandbox::{Command, RunError};
use cubby_support::memory;
use rmcp::model::{
    ClientRequest, JsonRpcMessage, PingRequest, ProtocolVersion, ServerJsonRpcMessage,
    ServerNotification,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, ServiceError};
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::activity::Activity;
use crate::pipes;
use crate::questions::{Handler, Inbox};

/// How long a remote caller's instance lasts without a request.
const IDLE_LIMIT: Duration = Duration::from_mins(10);
/// How long a server has to show that it is not stuck.
const PULSE_LIMIT: Duration = Duration::from_secs(2);
/// A server's exit and the end of its output come at nearly the same time, in either order.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub struct Connection {
    pub grants: Arc<PluginGrants>,
    pub caller: Caller,
    pub activity: Arc<Activity>,
    pub inbox: Inbox,
    /// Told when the server says that its tools or prompts have changed.
    pub lists_changed: Notify,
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
}

impl Connection {
    pub fn new(grants: Arc<PluginGrants>, caller: Caller) -> Self {
        Self {
            grants,
            caller,
            activity: Arc::default(),
            inbox: Inbox::default(),
            lists_changed: Notify::new(),
            state: watch::Sender::default(),
        }
    }

    /// Runs the server until it ends, or is stopped.
    pub async fn run(self: &Arc<Self>, command: &Command, request: &Request) {
        let unneeded = || async {
            tokio::select! {
                () = sleep(IDLE_LIMIT) => Ending::Idle,
                () = memory::shortage() => Ending::Evicted,
            }
        };
        let ending = tokio::select! {
            error = self.serve(command, request) => Ending::Failed(error),
            ending = self.activity.idle_until(unneeded), if self.caller != Caller::Local => ending,
            ending = self.ended() => ending,
        };
        self.stop(ending);
    }

    /// Nearly every server takes `initialize`, and some older ones crash on anything before it.
    async fn serve(self: &Arc<Self>, command: &Command, request: &Request) -> RunError {
        let discover = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        };
        let mut refusal = None;
        for lifecycle in [ClientLifecycleMode::Initialize, discover] {
            let (pipes, mut running) = match command.start(request, self.activity.controls()).await
            {
                Ok(started) => started,
                Err(error) => return error,
            };
            let mut talking = pin!(async {
                let transport = pipes::transport(pipes, self.clone());
                let handler = Handler::new(self.clone(), request);
                let service = handler.serve_with_lifecycle(transport, lifecycle).await?;
                self.advance(State::Ready(service.peer().clone()));
                drop(service.waiting().await);
                Ok(())
            });
            let failure = tokio::select! {
                error = &mut running => {
                    drop(timeout(LAST_WORDS, talking).await);
                    return error;
                }
                talked = &mut talking => talked.err(),
            };
            match failure {
                Some(ClientInitializeError::JsonRpcError(error)) => {
                    refusal.get_or_insert(error.message);
                }
                Some(error @ ClientInitializeError::NoCompatibleProtocolVersion { .. }) => {
                    return RunError::Rejected(format!("{:.500}", error.to_string()));
                }
                _ => {
                    let silent = RunError::Malformed("it has stopped speaking MCP".into());
                    return timeout(LAST_WORDS, running).await.unwrap_or(silent);
                }
            }
        }
        let refusal = refusal.unwrap_or_default();
        RunError::Rejected(format!("it refused MCP's handshake: {refusal:.500}"))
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

    /// Acts on a notification here, as rmcp would let the result that follows it overtake it.
    pub fn unless_notice(&self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let JsonRpcMessage::Notification(notice) = &message else {
            return Some(message);
        };
        let (announcer, plugin) = (&self.grants.announcer, &self.grants.plugin);
        match &notice.notification {
            ServerNotification::ProgressNotification(notice) => {
                let progress = Progress {
                    done: notice.params.progress,
                    total: notice.params.total,
                    message: notice.params.message.clone(),
                };
                self.activity
                    .progress(&notice.params.progress_token, progress);
            }
            #[expect(deprecated)]
            ServerNotification::LoggingMessageNotification(notice) => {
                use rmcp::model::LoggingLevel;
                let level = match notice.params.level {
                    LoggingLevel::Debug => Level::Debug,
                    LoggingLevel::Info | LoggingLevel::Notice => Level::Info,
                    LoggingLevel::Warning => Level::Warning,
                    _ => Level::Error,
                };
                match &notice.params.data {
                    Value::String(text) => self.activity.logged(plugin, level, text),
                    data => self.activity.logged(plugin, level, &data.to_string()),
                }
            }
            ServerNotification::ResourceUpdatedNotification(notice)
                if notice.params.uri.len() <= MAX_NOTICE_BYTES =>
            {
                announcer.resource_updated(&self.caller, &notice.params.uri);
            }
            ServerNotification::ResourceListChangedNotification(_) => {
                announcer.list_changed(ListKind::Resources);
            }
            ServerNotification::ToolListChangedNotification(_)
            | ServerNotification::PromptListChangedNotification(_) => {
                self.lists_changed.notify_one();
            }
            ServerNotification::CancelledNotification(_) => return Some(message),
            _ => {}
        }
        None
    }
}
