//! Runs WebAssembly within its limits: a component in a new instance for each call, and a WASI
//! command on pipes.

mod backend;
mod code;
mod code_file;
mod command;
mod compile_lock;
pub mod compiler;
mod contract;
mod engine;
mod error;
mod instance;
mod lift;
mod loader;
mod meter;
pub mod plain;
mod preview1;
mod runtime;
mod scheduler;
mod spares;

pub use command::{Command, Controls, Running};
pub use cubby_capability::{Allowance, Pipes};
pub use engine::Layout;
pub use error::RunError;
pub use loader::{ComponentLoader, Examined};
pub use plain::Docs;
