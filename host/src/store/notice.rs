//! What replicas tell each other.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::PluginName;

/// It says only where to look. One that a replica can't read is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    /// A resource has changed for the caller with this text.
    Resource {
        caller: Arc<str>,
        plugin: PluginName,
        uri: Arc<str>,
    },
    ResourceList,
    /// The task with this id has changed.
    Task(Arc<str>),
    /// A connection was down, so any of the others may have been lost.
    Missed,
}
