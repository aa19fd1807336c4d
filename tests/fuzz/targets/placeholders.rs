//! Where a key takes the place of its placeholder.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/placeholders.rs"]
mod placeholders;

engine::fuzz!(placeholders);
