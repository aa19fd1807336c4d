//! The backend for MCP servers, with cubby as their client. Each caller has an instance of its
//! own, which keeps its memory between calls.

mod activity;
mod backend;
mod connection;
mod instance;
mod listing;
mod loader;
mod messages;
mod pipes;
mod questions;
mod request;
mod subscription;

pub use loader::PluginLoader;
