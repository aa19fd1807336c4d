//! The types that all layers share.

mod call_log;
mod caller;
mod change;
mod content;
pub mod de;
mod digest;
mod effects;
mod exceeded;
mod folder_name;
mod listing;
mod name;
mod outcome;
mod refusal;
mod request;
pub mod text;

pub use call_log::{CallEvents, CallLog};
pub use caller::{Caller, User};
pub use change::{Change, ResourceUpdate};
pub use content::{Body, Content, Document, Label, Link, Media};
pub use digest::Digest;
pub use effects::Effects;
pub use exceeded::Exceeded;
pub use folder_name::folder_name;
pub use listing::{
    Access, Credential, CredentialForm, Effect, ListKind, Listing, Manifest, Need, Prompt,
    PromptArgument, TaskSupport, Tool,
};
pub use name::{InvalidName, PluginName, REMOTE_EXTENSION, is_plugin_file};
pub use outcome::{
    CallError, Completion, Contents, Conversation, Message, Output, Page, PendingApproval,
    Question, Questions, Role, Target,
};
pub use refusal::{Refusal, Remedy, allow_line};
pub use request::{Level, Progress, Request, RequestId, Round, Sink, Workspace};

/// JSON text that is known to be well formed, passed on without being parsed again.
pub type Json = Box<serde_json::value::RawValue>;

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// The longest message or URI of a plugin's that is passed on in a notification.
pub const MAX_NOTICE_BYTES: usize = 64 << 10;
