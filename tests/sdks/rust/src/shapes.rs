//! The kit's arguments and results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    Large,
}

#[derive(Deserialize, JsonSchema)]
pub struct Line {
    pub name: String,
    pub price: f64,
    pub count: i32,
}

#[derive(Serialize, JsonSchema)]
pub struct Quote {
    pub total: f64,
    pub names: Vec<String>,
    pub size: Size,
}

#[derive(Deserialize, JsonSchema)]
pub struct Person {
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Advice {
    pub idea: String,
    pub roots: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Counts {
    pub counts: BTreeMap<String, u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Folder {
    pub path: String,
    pub writable: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Folders {
    pub folders: Vec<Folder>,
}

#[derive(Serialize, JsonSchema)]
pub struct Moment {
    pub now: f64,
    pub random: f64,
    pub token: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Item {
    pub id: String,
    pub name: String,
}
