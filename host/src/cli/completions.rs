//! `cubby completions`

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Cli, output};

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let whole = Cli::command();
        // The generator would offer hidden commands too.
        let shown = whole.get_subcommands().filter(|it| !it.is_hide_set());
        let mut command = Command::new("cubby")
            .version(env!("CARGO_PKG_VERSION"))
            .args(whole.get_arguments())
            .subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, whole.get_name(), &mut script);
        output::data(str::from_utf8(&script)?)
    }
}
