//! The real binary, real components and real clients. One binary, because each link is slow.

mod net;
mod commands;
#[allow(
    dead_code,
    unused_imports,
    reason = "a toolbox, of which each topic uses a part"
)]
mod support;

mod bundled;
mod files;
mod gate;
mod rust_sdk;
mod components;
mod containment;
mod files;
mod reload;
mod rust_sdk;
