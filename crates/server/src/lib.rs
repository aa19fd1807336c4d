//! The backend for MCP servers, with cubby as their client. A server is a WASI command in the
//! sandbox, or a remote one. Each caller has an instance of its own, or a session.

mod activity;
mod backend;
mod connection;
mod incoming;
mod instance;
mod listing;
mod lists;
mod loader;
mod messages;
mod pipes;
mod questions;
pub mod remote;
mod request;
mod server;
mod subscription;

pub use loader::PluginLoader;
