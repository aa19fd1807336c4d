//! The command line: one file a command, and what the commands share.

mod add;
mod allow;
mod approvals;
pub mod ask;
mod call;
mod compile;
pub mod failure;
mod grant_flags;
mod inspect;
mod installed;
mod list;
mod log;
mod logging;
pub mod output;
mod remove;
mod report;
mod revoke;
pub mod secret;
mod serve;
mod setup;
mod token;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::config::Home;
use crate::executor;
use crate::sandbox::compiler;

/// One MCP server that runs every tool as a sandboxed WebAssembly component.
#[derive(Parser)]
#[command(name = "cubby", version)]
struct Cli {
    /// Keep plugins, cubby.toml, data and cache in DIR [env: CUBBY_HOME]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Setup(setup::Args),
    Add(add::Args),
    Remove(remove::Args),
    List(list::Args),
    Inspect(inspect::Args),
    Allow(allow::Args),
    Revoke(revoke::Args),
    Call(call::Args),
    Secret(secret::Args),
    /// List, grant or deny the calls that wait for a person
    Approvals(approvals::Args),
    /// Show what plugins did
    Log(log::Args),
    Token(token::Args),
    #[command(name = compiler::SUBCOMMAND, hide = true)]
    Compile(compile::Args),
}

impl Command {
    fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let runtime = executor::handle();
        let _entered = runtime.enter();
        match self {
            Self::Approvals(args) => runtime.block_on(args.run(home)),
            Self::Log(args) => runtime.block_on(args.run(home)),
            Self::Compile(args) => args.run(),
            Self::Secret(args) => args.run(home),
            Self::Serve(args) => args.run(home),
            Self::Setup(args) => args.run(home),
            Self::Token(args) => runtime.block_on(args.run(home)),
            Self::Add(args) => runtime.block_on(args.run(home)),
            Self::Remove(args) => runtime.block_on(args.run(home)),
            Self::List(args) => runtime.block_on(args.run(home)),
            Self::Inspect(args) => runtime.block_on(args.run(home)),
            Self::Call(args) => runtime.block_on(args.run(home)),
            Self::Allow(args) => args.run(home),
            Self::Revoke(args) => args.run(home),
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::to_stderr();
    Home::resolve(cli.home)
        .map_err(anyhow::Error::from)
        .and_then(|home| cli.command.run(home))
        .unwrap_or_else(|error| failure::report(&error))
}
