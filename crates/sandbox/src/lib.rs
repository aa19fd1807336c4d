//! The backend for WebAssembly components. Each call runs in a new instance, within its limits.

mod backend;
mod code;
mod code_file;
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
mod runtime;
mod scheduler;
mod spares;

pub use engine::Layout;
pub use loader::ComponentLoader;
pub use plain::Docs;
