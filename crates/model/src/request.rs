//! What travels with a request.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{Caller, Json, PluginName};

/// Names a request in logs and errors. It can be guessed, so it must never unlock anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(u64);

impl RequestId {
    pub fn next() -> Self {
        // A random start keeps processes that share a log apart.
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| fastrand::u64(..).into());
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// What `${workspace}` stands for in one request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Workspace {
    /// Nothing: a remote client's roots don't count.
    #[default]
    None,
    /// The server's working directory, for a local client that has no roots.
    WorkingDirectory,
    /// The roots of a local client.
    Roots(Arc<[PathBuf]>),
    /// A local client has roots, and has not been asked for them yet.
    Unasked,
    /// A local client has no roots, and may have started the server in another project.
    Unknown {
        /// As `cubby setup` takes it.
        client: &'static str,
    },
}

/// What one round of a request hands to the next. A client can neither read nor alter it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Round {
    /// The client's replies in all earlier rounds, by the key of their question.
    pub answers: BTreeMap<String, Json>,
    /// The plugin's own note to itself.
    pub resumed: Option<String>,
    /// The gate's own note to itself, on a call that needs a person's approval.
    pub approval: Option<String>,
}

/// One round of one request, apart from its method and arguments.
#[derive(Clone)]
pub struct Request {
    pub id: RequestId,
    pub caller: Caller,
    pub workspace: Workspace,
    /// The client's MCP capabilities, an object. None reads as `{}`.
    pub capabilities: Option<Arc<serde_json::value::RawValue>>,
    /// How often the client has said that its roots changed.
    pub roots_changes: u64,
    /// Whether the client can put a form to its user.
    pub offers_forms: bool,
    /// Whether a call that has no approval yet stops with [`super::CallError::NeedsApproval`].
    pub waits_for_approval: bool,
    /// For a call that has waited so: cancelled once its client has left.
    pub client_left: Option<CancellationToken>,
    /// The request's `_meta`, less the protocol's own keys.
    pub meta: Option<Json>,
    pub in_task: bool,
    pub round: Round,
    pub sink: Option<Arc<dyn Sink>>,
}

impl Request {
    /// A first round from a client of which nothing is known.
    pub fn new(caller: Caller, workspace: Workspace) -> Self {
        Self {
            id: RequestId::next(),
            caller,
            workspace,
            capabilities: None,
            roots_changes: 0,
            offers_forms: false,
            waits_for_approval: false,
            client_left: None,
            meta: None,
            in_task: false,
            round: Round::default(),
            sink: None,
        }
    }
}

/// Carries a running call's news up to its client. A plugin may call it without pause, so it
/// must not block, and must drop what it can't pass on.
pub trait Sink: Send + Sync {
    fn progress(&self, progress: Progress);
    fn log(&self, plugin: &PluginName, level: Level, message: &str);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}
