//! The real binary, real components and real clients. One binary, because each link is slow.

#[allow(
    dead_code,
    unused_imports,
    reason = "a toolbox, of which each topic uses a part"
)]
mod support;

// They read `/proc`, and change the limits of a running process.
#[cfg(target_os = "linux")]
mod abuse;
// They hold up system calls with `strace`.
#[cfg(target_os = "linux")]
mod blocking;
mod bundled;
mod cache;
mod commands;
mod components;
mod containment;
mod editors;
mod files;
mod fuzz;
mod gate;
mod mcp;
// They read `/proc`.
#[cfg(target_os = "linux")]
mod memory;
mod net;
mod operation;
mod project;
mod reload;
mod server;
mod ui;
