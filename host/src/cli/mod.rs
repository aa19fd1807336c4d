//! The command line: one file a command, and what the commands share.

mod account;
mod add;
mod allow;
mod approvals;
mod ask;
mod build;
mod call;
mod completions;
mod dev;
mod doctor;
mod draft;
mod existing;
mod failure;
mod grant_flags;
pub mod import;
mod inspect;
mod installed;
mod key;
mod language;
mod list;
mod log;
mod logging;
mod new;
mod output;
mod progress;
mod project;
mod publish;
mod release;
mod remote;
mod remove;
mod report;
mod restore;
mod review;
mod revoke;
mod search;
mod secret;
mod secret_flag;
mod secret_like;
mod serve;
mod server;
mod service_url;
mod set;
pub mod setup;
mod source;
mod switch;
mod sync;
mod token;
mod trial;
mod ui;
mod update;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use cubby_config::Home;
use cubby_sandbox::{Layout, compiler};
use cubby_support::executor;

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

// Each command's options are built only if it is the one that runs: start-up time counts.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Serve the plugins over MCP, on stdio or HTTP
    Serve(serve::Args),
    /// Add cubby to a client's settings
    Setup(setup::Args),
    /// Move the servers in clients' settings behind cubby, or back
    Import(import::Args),
    /// Find the servers and plugins that `add` knows by name
    Search(search::Args),
    /// Install plugins and existing MCP servers, and offer to grant what they need
    Add(add::Args),
    /// Fetch plugins' new versions, show what changed, and ask
    Update(update::Args),
    /// Go back to a plugin's previous version
    Restore(restore::Args),
    /// Install the very plugins that cubby.toml and the project record, after showing their grants
    Sync(ask::Consent),
    /// Keep plugins in a repository's cubby.project.toml, for that project alone
    #[command(subcommand)]
    Project(project::Action),
    /// Delete plugins, with their grants and their stored state
    Remove(remove::Args),
    /// Show the plugins, what they hold, and why any did not load
    List(output::Format),
    /// Show what a plugin offers, asks for and holds
    Inspect(inspect::Args),
    /// Grant a plugin access to folders, hosts, variables or the client
    Allow(allow::Args),
    /// Take grants away from a plugin: those named, or else all
    Revoke(revoke::Args),
    /// Stop serving a plugin or some of its tools, and keep its grants and state
    Disable(switch::Args),
    /// Serve a disabled plugin or tool again
    Enable(switch::Args),
    /// Set a key of a plugin's table, such as `approve`, `hide` or `timeout`
    Set(set::SetArgs),
    /// Take a key out of a plugin's table
    Unset(set::UnsetArgs),
    /// Call a tool as a client would; exit with 1 if it fails
    Call(call::Args),
    /// Store the secrets that cubby adds to plugins' requests
    #[command(subcommand)]
    Secret(secret::Action),
    /// Connect, list and disconnect your accounts at the services that plugins use
    #[command(subcommand)]
    Account(account::Action),
    /// List, grant or deny the calls that wait for a person
    Approvals(approvals::Args),
    /// Show what plugins did
    Log(log::Args),
    /// Serve a page with the plugins, their calls, refusals and approvals
    Ui(ui::Args),
    /// Make, list and revoke the tokens that HTTP clients send
    #[command(subcommand)]
    Token(token::Action),
    /// Check the settings, the plugins, the store and each client's entry
    Doctor(output::Format),
    /// Print the script that completes cubby's commands in a shell
    Completions(completions::Args),
    /// Start a plugin's project
    New(new::Args),
    /// Build a project's plugin, and check it
    Build(build::Args),
    /// Build and add a project's plugin at every save, and show its log
    Dev(dev::Args),
    /// Sign a plugin, and push it to an OCI registry
    Publish(publish::Args),
    /// Make and use the key that signs your plugins
    #[command(subcommand)]
    Key(key::Action),
    #[command(name = compiler::SUBCOMMAND, hide = true)]
    Compile {
        layout: Layout,
        /// The bytes of memory that it may use.
        allowance: u64,
    },
}

impl Command {
    fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        if !matches!(
            self,
            Self::Compile { .. } | Self::Completions(_) | Self::New(_) | Self::Search(_)
        ) {
            // Where this can't be written, neither can a secret.
            let _ = home.owner().mark();
        }
        let runtime = executor::handle();
        let _entered = runtime.enter();
        match self {
            Self::Account(args) => runtime.block_on(args.run(home)),
            Self::Approvals(args) => runtime.block_on(args.run(home)),
            Self::Log(args) => runtime.block_on(args.run(home)),
            Self::Ui(args) => runtime.block_on(args.run(home)),
            Self::Compile { layout, allowance } => return compiler::serve(layout, allowance),
            Self::Secret(args) => args.run(home),
            Self::Serve(args) => args.run(home),
            Self::Setup(args) => args.run(home),
            Self::Import(args) => return runtime.block_on(args.run(home)),
            Self::Token(args) => runtime.block_on(args.run(home)),
            Self::Search(args) => args.run(),
            Self::Add(args) => runtime.block_on(args.run(home)),
            Self::Update(args) => return runtime.block_on(args.run(home)),
            Self::Restore(args) => runtime.block_on(args.run(home)),
            Self::Sync(consent) => return runtime.block_on(project::sync(consent, home)),
            Self::Project(action) => return runtime.block_on(action.run(home)),
            Self::Publish(args) => runtime.block_on(args.run(home)),
            Self::Key(args) => args.run(home),
            Self::Remove(args) => runtime.block_on(args.run(home)),
            Self::List(format) => runtime.block_on(list::run(format, home)),
            Self::Inspect(args) => runtime.block_on(args.run(home)),
            Self::Call(args) => return runtime.block_on(args.run(home)),
            Self::Doctor(format) => return runtime.block_on(doctor::run(format, home)),
            Self::Completions(args) => args.run(),
            Self::New(args) => args.run(),
            Self::Build(args) => runtime.block_on(args.run(home)),
            Self::Dev(args) => runtime.block_on(args.run(home)),
            Self::Allow(args) => runtime.block_on(args.run(home)),
            Self::Disable(args) => runtime.block_on(args.disable(home)),
            Self::Enable(args) => runtime.block_on(args.enable(home)),
            Self::Set(args) => args.run(home),
            Self::Unset(args) => args.run(home),
            Self::Revoke(args) => runtime.block_on(args.run(home)),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn main() -> ExitCode {
    let line = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&line).unwrap_or_else(|error| error.exit());
    logging::to_stderr(match &cli.command {
        Command::Serve(args) => args.log_format,
        _ => logging::Format::Text,
    });
    let code = Home::resolve(cli.home)
        .map_err(anyhow::Error::from)
        .and_then(|home| cli.command.run(project::home_for(&line, home)))
        .unwrap_or_else(|error| failure::report(&error));
    executor::finish();
    code
}
