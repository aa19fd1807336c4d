//! How a request ends.

use super::{Content, Document, Json, Link, Object, Round};

/// A tool's result.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub content: Vec<Content>,
    /// Any JSON value, on one line.
    pub structured: Option<Json>,
    pub is_error: bool,
    pub extra: Object,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            content: vec![Content::Text(text.into())],
            ..Self::default()
        }
    }

    /// A failure that the model reads, and may be able to correct.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            is_error: true,
            ..Self::text(message)
        }
    }
}

/// Part of the list of resources.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub links: Vec<Link>,
    pub next: Option<String>,
}

/// What reading a resource gives.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub documents: Vec<Document>,
    pub extra: Object,
}

/// A prompt, filled in.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub messages: Vec<Message>,
    pub extra: Object,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub role: Role,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// A request for values that go on from what a person has typed.
#[derive(Clone, Debug)]
pub struct Completion {
    pub target: Target,
    pub argument: String,
    pub typed: String,
    pub chosen: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub enum Target {
    Prompt(String),
    Template(String),
}

/// What only the client can answer. An object is the `params` of MCP's request.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Elicit(Object),
    Sample(Object),
    Roots,
}

#[derive(Clone, Debug, Default)]
pub struct Questions {
    pub ask: Vec<(String, Question)>,
    /// What the next round starts from, once the answers to `ask` are added to it.
    pub round: Round,
}

/// A call that is filed for a person to decide.
#[derive(Clone, Debug)]
pub struct PendingApproval {
    pub id: String,
    /// Where the store has it.
    pub key: String,
    pub tool: String,
    /// What the model reads if no decision comes.
    pub message: String,
}

/// Why a request has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Failed(String),
    /// The client is to be asked, and the request made again.
    #[error("the request needs an answer from an MCP client")]
    NeedsInput(Box<Questions>),
    /// The call is to be made again as a task, from this round.
    #[error("the call has to run as a task")]
    NeedsTask(Box<Round>),
    /// The call is to be made again once a person has decided.
    #[error("{}", .0.message)]
    NeedsApproval(Box<PendingApproval>),
}
