//! Whether a new version of a schema breaks a caller.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/changes.rs"]
mod changes;

engine::fuzz!(changes);
