//! The servers and rules in clients' settings.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/import.rs"]
mod import;

engine::fuzz!(import);
