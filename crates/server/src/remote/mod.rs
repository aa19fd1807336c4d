//! Servers on another machine, reached through the network capability under the plugin's grants.

mod challenge;
mod client;
pub mod discovery;
mod events;
mod failure;
mod fetcher;
mod file;
mod headers;
pub mod registration;
mod session;

use std::io;
use std::sync::Arc;

use cubby_backend::PluginGrants;
use cubby_capability::net::NetRules;
use cubby_config::RemoteUrl;
use cubby_model::{CallLog, Listing};
use futures::channel::mpsc;
use futures::{FutureExt, SinkExt, StreamExt};

pub use self::challenge::Challenge;
pub use self::failure::Failure;
pub(crate) use self::file::{describe, take_in};
pub use self::file::{forget, unaccepted_changes};
use self::session::Session;
use crate::connection::{Connection, Ending};
use crate::listing;
use crate::server::{Location, Server, Transport};

/// How many messages can wait in each direction.
const QUEUE: usize = 16;

pub(crate) struct Endpoint {
    url: RemoteUrl,
    /// All callers share its connections.
    rules: Arc<NetRules>,
    /// Whether any demand for a sign-in ends the session, so that a person can answer it.
    is_probe: bool,
}

impl Endpoint {
    pub fn new(url: RemoteUrl, grants: &PluginGrants) -> Self {
        let rules = Arc::new(NetRules::new(&grants.config, &grants.home));
        Self {
            url,
            rules,
            is_probe: false,
        }
    }

    pub fn start(&self, connection: Arc<Connection>) -> Transport {
        let ((sink, outgoing), (incoming, stream)) = (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
        let session = Session::new(self, connection, incoming);
        Transport {
            sink: Box::pin(sink.sink_map_err(io::Error::other)),
            stream: stream.boxed(),
            running: session.run(outgoing).map(Ending::Remote).boxed(),
        }
    }
}

/// Why a server's lists could not be had.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct ProbeError {
    reason: String,
    /// There if it wants a sign-in, or a wider one.
    pub challenge: Option<Challenge>,
}

/// Asks the server at `url` what it offers, and gives the content of a plugin's file for it.
pub async fn probe(url: &RemoteUrl, grants: PluginGrants) -> Result<Vec<u8>, ProbeError> {
    let location = Location::Remote(Endpoint {
        is_probe: true,
        ..Endpoint::new(url.clone(), &grants)
    });
    // MCP has a client try the newer handshake first.
    let unknown = Listing {
        is_stateless: true,
        ..Listing::default()
    };
    let server = Server::new(grants.into(), location, unknown.into());
    let call_log = CallLog::default();
    let (reason, challenge) = match listing::list_once(server.clone(), &call_log).await {
        Ok(lists) => return Ok(file::found(lists, &server.grants)),
        Err(Ending::Remote(failure)) => (format!("it {failure}"), failure.challenge()),
        Err(Ending::Failed(error)) => (error.to_string(), None),
        Err(ending) => (ending.to_string(), None),
    };
    let reason = listing::with_refusals(reason, &server, &call_log);
    Err(ProbeError { reason, challenge })
}
