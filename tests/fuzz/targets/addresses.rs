//! Net entries, names, sources, signatures, store addresses and templates.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/addresses.rs"]
mod addresses;

engine::fuzz!(addresses);
