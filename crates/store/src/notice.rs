//! What replicas tell each other.

use std::sync::Arc;

use cubby_model::ResourceUpdate;
use serde::{Deserialize, Serialize};

/// It says only where to look. One that a replica can't read is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    Resource(ResourceUpdate),
    ResourceList,
    /// The task with this id has changed.
    Task(Arc<str>),
    /// A connection was down, so any of the others may have been lost.
    Missed,
}
