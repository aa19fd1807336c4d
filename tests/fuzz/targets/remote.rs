//! What a remote server sends.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/remote.rs"]
mod remote;

engine::fuzz!(remote);
