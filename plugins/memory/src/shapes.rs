//! Arguments and results, in the reference server's shapes.

use cubby_sdk::Output;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Entity, Relation};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Addition {
    pub entity_name: String,
    /// The facts to add, one in each string.
    pub contents: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deletion {
    pub entity_name: String,
    /// The facts to remove, word for word.
    pub observations: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Entities {
    pub entities: Vec<Entity>,
}

#[derive(Serialize, JsonSchema)]
pub struct Relations {
    pub relations: Vec<Relation>,
}

#[derive(Serialize, JsonSchema)]
pub struct Additions {
    pub results: Vec<Added>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Added {
    pub entity_name: String,
    pub added_observations: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    success: bool,
    message: String,
}

impl Deleted {
    pub fn output(what: &str) -> Output<Self> {
        let message = format!("{what} deleted successfully");
        Output::text(&message).structured(Self {
            success: true,
            message,
        })
    }
}
