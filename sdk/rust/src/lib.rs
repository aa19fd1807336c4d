//! Write tools, resources and prompts for cubby. `docs/rust.md` is the guide.
//!
//! ```
//! /// Greetings.
//! #[cubby_sdk::plugin]
//! mod greeter {
//!     /// Greets someone.
//!     #[tool(reads)]
//!     fn greet(
//!         /// Whom to greet.
//!         name: String,
//!     ) -> String {
//!         format!("Hello, {name}!")
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Every call runs in a new instance, so memory does not outlive it: what must last goes in [`state`].

pub mod ask;
pub mod context;
pub mod files;
#[cfg(feature = "http")]
pub mod http;
pub mod state;
#[cfg(feature = "tcp")]
pub mod tcp;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

mod bindings;
mod completion;
mod content;
mod error;
mod need;
mod output;
mod prompt;
mod resource;
mod schema;
#[cfg(all(target_family = "wasm", any(feature = "http", feature = "tcp")))]
mod streams;
mod template;

#[doc(hidden)]
#[path = "glue.rs"]
pub mod __glue;

pub use bindings::{
    about::{Access, Credential, CredentialForm, Need},
    prompts::{Conversation, Message, Role},
    resources::{Contents, Page},
    types::{Body, Content, Document, Label, Link, Media, Question, Questions, Stop},
};
pub use completion::Typing;
pub use cubby_sdk_macros::{plugin, tools};
pub use error::{Error, Explain, Result};
pub use need::OAuth;
pub use output::{IntoOutput, Output, Unstructured};
pub use prompt::IntoConversation;
pub use resource::IntoContents;
pub use serde_json::{Value, json};

// What stands behind `context` and `state`: cubby, or off WebAssembly a stand-in for it.
#[cfg(target_family = "wasm")]
use bindings as host;
#[cfg(not(target_family = "wasm"))]
use testing::host;
