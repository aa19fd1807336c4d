//! The `cubby` command. `docs/architecture.md` describes the crates below it.

pub mod bundled;
pub mod cli;
pub mod sources;
