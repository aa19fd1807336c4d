//! Lines on stdio, the masking of secrets, the audit log and kept results.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/streams.rs"]
mod streams;

engine::fuzz!(streams);
