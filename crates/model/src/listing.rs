//! What a plugin says of itself.

use serde::{Deserialize, Serialize};

use super::{Json, Label, Link, Object};

/// What is known of a plugin before any call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    pub manifest: Manifest,
    pub tools: Vec<Tool>,
    pub templates: Vec<Link>,
    pub prompts: Vec<Prompt>,
    pub has_resources: bool,
    pub has_completions: bool,
    /// What the plugin offers that can't be served, each with its reason.
    pub unserved: Vec<String>,
    /// Whether it is an MCP server, which was not written to cubby's rules for names and schemas.
    pub is_server: bool,
    /// Whether a server speaks MCP 2026-07-28 or later, and so which handshake to try first.
    pub is_stateless: bool,
    /// What a server listed when it was described, so that listing need not start it.
    pub resources: Option<Vec<Link>>,
    /// Whether it announces changes of a resource only after a subscription.
    pub takes_subscriptions: bool,
}

impl Listing {
    pub const MAX_BYTES: u64 = 4 << 20;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListKind {
    Tools,
    Resources,
    Prompts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: String,
    pub description: String,
    pub instructions: Option<String>,
    pub needs: Vec<Need>,
}

/// A request to the person who installs the plugin. It grants nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub access: Access,
    pub why: String,
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    ReadFiles,
    WriteFiles,
    Net(String),
    Env(String),
    Credential(Credential),
    Sampling,
    Roots,
    /// A kind of access that only a later host knows.
    Other(Object),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    pub net: String,
    pub form: CredentialForm,
    pub help_url: Option<String>,
}

/// Where in a request a secret goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CredentialForm {
    Bearer,
    Basic,
    Header(String),
    Query(String),
    Oauth(Object),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub label: Label,
    pub effect: Effect,
    pub input_schema: Json,
    pub output_schema: Option<Json>,
    pub task: TaskSupport,
}

/// What a call does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    /// Enforced: the call's files and state are read-only.
    Reads,
    Adds,
    Overwrites,
    /// That of a server's tool. Its own hints can't be enforced, so it counts as changing things.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskSupport {
    Never,
    Optional,
    Required,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub label: Label,
    pub arguments: Vec<PromptArgument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptArgument {
    pub label: Label,
    pub required: bool,
}
