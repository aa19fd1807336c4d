//! The hidden command by which cubby compiles a plugin in a process of its own.

use std::process::ExitCode;

use cubby_sandbox::{Layout, compiler};

#[derive(clap::Args)]
pub struct Args {
    layout: Layout,
    /// The bytes of memory that it may use.
    allowance: u64,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        compiler::serve(self.layout, self.allowance)
    }
}
