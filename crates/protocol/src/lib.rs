//! MCP itself: one dispatcher for every transport and every revision.
//!
//! A transport parses bytes into an [`Incoming`], and hands it to [`Server::receive`] with the
//! [`Peer`] that sent it.

mod alias;
mod approval;
mod call;
mod client;
mod dispatch;
mod error;
mod exchange;
mod handshake;
mod lists;
mod notifier;
mod own_tools;
pub mod paging;
mod presentation;
mod profile;
mod questions;
mod revision;
pub mod seal;
mod session;
mod shutdown;
mod subscriptions;
mod tasks;
pub mod wire;
pub mod work;
mod workspace;

use std::sync::Arc;

use cubby_catalog::SnapshotGuard;
use cubby_gate::Gate;
use cubby_model::Caller;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use dispatch::{Handled, Pending};
pub use error::{Disposition, RpcError};
pub use lists::definition_bytes;
pub use profile::hides_project;
pub use revision::Revision;
pub use session::Session;
pub use wire::envelope::Reply;
pub use wire::message::{Incoming, Message, Request};
pub use wire::results::to_json as output_json;

pub struct Server {
    gate: Arc<Gate>,
    /// Whether a project's own settings started it, so that its working directory is that project.
    is_in_project: bool,
    waiting: approval::Waiting,
    paging: paging::PagedResults,
    lists: lists::Lists,
    seal: seal::Seal,
    tasks: tasks::Tasks,
    closing: CancellationToken,
    work: TaskTracker,
}

/// Who sent a message, and how to reach them.
#[derive(Clone)]
pub struct Peer {
    pub caller: Caller,
    pub session: Option<Arc<Session>>,
    /// The revision to assume where neither the message nor the session names one.
    pub presumed: Revision,
    pub outlet: Arc<dyn Outlet>,
}

/// Takes messages to a client, in order. Each is one line of JSON, without its end.
pub trait Outlet: Send + Sync {
    /// Never blocks. Whoever could send without end looks at [`Self::is_congested`] first.
    fn send(&self, message: Vec<u8>);

    /// The bytes that wait for the client to read them.
    fn backlog(&self) -> u64;

    /// Whether the client is so far behind that what can be dropped should be.
    fn is_congested(&self) -> bool {
        self.backlog() > 1 << 20
    }

    /// Whether nothing that is sent can arrive.
    fn is_closed(&self) -> bool;
}

impl Server {
    pub fn new(gate: Arc<Gate>, is_in_project: bool) -> Arc<Self> {
        Arc::new(Self {
            waiting: approval::Waiting::default(),
            paging: paging::PagedResults::new(gate.store().clone()),
            lists: lists::Lists::default(),
            seal: seal::Seal::new(gate.store().clone()),
            tasks: tasks::Tasks::new(gate.clone()),
            closing: CancellationToken::new(),
            work: TaskTracker::new(),
            gate,
            is_in_project,
        })
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub fn snapshot(&self) -> SnapshotGuard {
        self.gate.catalog().snapshot()
    }

    /// The snapshot that settles whether there is a tool called `name`. A tool that is known
    /// already does not wait for other plugins to load.
    pub async fn snapshot_with(&self, name: &str) -> SnapshotGuard {
        let snapshot = self.snapshot();
        if snapshot.tool(name).is_ok() {
            return snapshot;
        }
        Box::pin(self.gate.catalog().loaded()).await
    }
}
