//! `cubby setup`: adds cubby to a client's settings.

mod clients;
mod confirm;
mod connection;
mod entry;
mod place;
mod program;
mod project;
pub mod settings;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, anyhow};
use cubby_config::Home;
use cubby_model::PluginName;
use itertools::Itertools;

pub use self::clients::Client;
pub use self::connection::Connection;
use self::entry::ServeArgs;
pub use self::place::{Place, is_own_entry};
pub use self::program::{is_cached, is_this_program};
use self::project::Project;
pub use self::settings::Settings;
use super::failure::Hint;
use super::{output, serve};

/// The server's name in every client.
pub const NAME: &str = "cubby";

/// These choose the folders, unless there is an explicit home.
pub const FOLDER_VARIABLES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"];

const BY_HAND: &str = "with --print, this command shows the settings for you to add by hand";

#[derive(clap::Args)]
pub struct Args {
    client: Client,
    /// Add it to the project in the working directory, and not for all of yours
    #[arg(long)]
    project: bool,
    /// Give this client only these plugins
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Option<Vec<PluginName>>,
    /// Give it all plugins again
    #[arg(long, conflicts_with = "only")]
    all: bool,
    /// Print the settings, and leave the client's files alone
    #[arg(long)]
    print: bool,
}

impl Args {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        if let Some(only) = &self.only {
            serve::warn_of_missing(only, &home);
        }
        let project = self.project.then(|| Project::here(self.client));
        let files = self.change(project.transpose()?.as_ref(), &home)?;
        if self.print {
            for settings in files.open {
                output::note(format_args!("In {}:", settings.file().display()));
                output::print(settings.text().trim_end())?;
            }
        } else {
            self.save(files.open)?;
        }
        Ok(())
    }

    /// The file with the server comes first. Nothing is written yet.
    fn change(&self, project: Option<&Project>, home: &Home) -> anyhow::Result<Files> {
        let client = self.client;
        let mut files = Files {
            start_blank: self.print,
            open: Vec::new(),
        };
        let users_file = client.servers_file()?;
        let file = project.map_or(&users_file, |project| &project.file);
        let settings = files.open(file).hint(BY_HAND)?;
        let own = ServeArgs::of(settings, client)
            .with_context(|| format!("can't add cubby to {}", file.display()))
            .hint(BY_HAND)?;
        let mut args = match own {
            None if project.is_some() => ServeArgs::inherited(&users_file, client).hint(
                "a project's entry starts as a copy of yours, so mend or delete that one first",
            )?,
            own => own.unwrap_or_default(),
        };

        if self.all || self.only.is_some() {
            let names = self.only.as_ref().map(|names| names.iter().join(","));
            args.set("--only", names.as_deref());
        }
        if project.is_some() && cubby_protocol::hides_project(&client.to_string()) {
            args.add_flag("--project");
        }
        let entry = args.into_entry(home)?;
        if let Some(project) = project {
            project.check(&entry)?;
        }
        entry::write(settings, client, entry).hint(BY_HAND)?;
        confirm::add_rule(client, &mut files).hint(BY_HAND)?;
        Ok(files)
    }

    fn save(&self, files: Vec<Settings>) -> anyhow::Result<()> {
        let is_changed = files.iter().any(Settings::is_changed);
        if is_changed {
            ensure_editable(self.client)?;
        }
        let mut report = Vec::new();
        // The server must not be there without the rule that guards it.
        for settings in files.into_iter().rev() {
            let file = settings.file().display().to_string();
            report.push(match settings.save().hint(BY_HAND)? {
                true => format!("Updated {file}"),
                false => format!("{file} is up to date"),
            });
        }
        report.reverse();
        let next_step = self.client.next_step().filter(|_| is_changed);
        report.extend(next_step.map(str::to_owned));
        output::print(report.join("\n"))
    }
}

/// The files that are being changed.
struct Files {
    /// To show only what cubby adds.
    start_blank: bool,
    open: Vec<Settings>,
}

impl Files {
    fn open(&mut self, file: &Path) -> anyhow::Result<&mut Settings> {
        let known = self.open.iter().position(|it| it.file() == file);
        let index = known.unwrap_or(self.open.len());
        if known.is_none() {
            self.open.push(match self.start_blank {
                true => Settings::blank(file)?,
                false => Settings::read(file)?,
            });
        }
        Ok(&mut self.open[index])
    }

    fn replace(&mut self, file: &Path, text: String) -> anyhow::Result<()> {
        self.open.push(Settings::replaced(file, text)?);
        Ok(())
    }
}

/// Fails while the client could undo a change to its settings.
pub fn ensure_editable(client: Client) -> anyhow::Result<()> {
    if client == Client::ClaudeDesktop && claude_desktop_runs() {
        return Err(anyhow!(
            "Claude Desktop is running, and may write its old settings back"
        ))
        .hint("quit it, and run this again");
    }
    Ok(())
}

fn claude_desktop_runs() -> bool {
    let user = cubby_platform::process::user_id().to_string();
    let search = Command::new("pgrep")
        .args(["-x", "-U", &user, "Claude|claude-desktop"])
        .output();
    search.is_ok_and(|found| found.status.success())
}
