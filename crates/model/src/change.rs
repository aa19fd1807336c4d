//! What listeners are told.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ListKind, PluginName};

/// News that belongs to no one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    List(ListKind),
    Resource(ResourceUpdate),
    /// Any resource may have changed.
    Resources,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceUpdate {
    /// Only the subscribers of the caller with this text hear of it.
    pub caller: Arc<str>,
    pub plugin: PluginName,
    pub uri: Arc<str>,
}
