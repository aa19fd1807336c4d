//! Names of files, links and `hide` patterns.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/paths.rs"]
mod paths;

engine::fuzz!(paths);
