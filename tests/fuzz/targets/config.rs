//! `cubby.toml` and clients' settings.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/config.rs"]
mod config;

engine::fuzz!(config);
