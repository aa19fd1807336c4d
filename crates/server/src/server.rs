//! What all instances of one server share.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use cubby_backend::PluginGrants;
use cubby_model::Listing;
use cubby_sandbox::Command;
use futures::Sink;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};

use crate::connection::Ending;
use crate::remote::Endpoint;

pub struct Server {
    pub grants: Arc<PluginGrants>,
    pub location: Location,
    /// What it was last known to offer.
    pub listing: Mutex<Arc<Listing>>,
}

pub enum Location {
    Sandbox(Command),
    Remote(Endpoint),
}

/// Carries messages to and from one instance or session.
pub struct Transport {
    pub sink: Pin<Box<dyn Sink<ClientJsonRpcMessage, Error = io::Error> + Send>>,
    pub stream: BoxStream<'static, ServerJsonRpcMessage>,
    /// Has to be polled for anything to happen, and says why it ended.
    pub running: BoxFuture<'static, Ending>,
}

impl Server {
    pub fn new(grants: Arc<PluginGrants>, location: Location, listing: Arc<Listing>) -> Arc<Self> {
        Arc::new(Self {
            grants,
            location,
            listing: listing.into(),
        })
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.location, Location::Remote(_))
    }

    pub fn listing(&self) -> Arc<Listing> {
        self.listing.lock().clone()
    }
}
