//! `cubby.toml`, a project's file and clients' settings.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/config.rs"]
mod config;
#[path = "../checks/project.rs"]
mod project;

engine::fuzz!(config, project);
