//! JSON Schema, and the values and comments of plain components.

#![no_main]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/schemas.rs"]
mod schemas;

engine::fuzz!(schemas);
