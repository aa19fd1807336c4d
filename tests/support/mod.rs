//! Runs the real binary in a home of its own.

mod client;
#[path = "../../host/build/plugins.rs"]
mod plugin_build;
mod plugins;
mod run;
mod sandbox;

use std::time::{Duration, Instant};

pub use client::{Client, LATEST, WITH_HANDSHAKE, text};
pub use plugins::plugin;
pub use run::{Process, Run};
pub use sandbox::Sandbox;

/// How long a test waits for anything. It only ends a hang, so it allows for a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(180);

/// Polls until `condition` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
