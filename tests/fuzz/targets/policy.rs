//! What grants let a call do with a path, and what a listing shows.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/policy.rs"]
mod policy;

engine::fuzz!(policy);
