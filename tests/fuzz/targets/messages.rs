//! JSON-RPC, HTTP headers and sealed state.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/messages.rs"]
mod messages;

engine::fuzz!(messages);
