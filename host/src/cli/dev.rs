//! `cubby dev`: builds and adds a plugin at every save, and shows its log. Servers reload it themselves.

mod saves;

use std::mem;
use std::path::PathBuf;

use anyhow::Context;
use cubby_config::{Grant, Home};
use cubby_model::PluginName;
use jiff::Timestamp;

use self::saves::Saves;
use super::ask::Consent;
use super::grant_flags::GrantFlags;
use super::language::Language;
use super::{add, build, failure, log, output};

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    project: PathBuf,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    flags: GrantFlags,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        Language::of(&self.project)?;
        let mut builds = BuildLoop {
            project: self.project,
            home: home.clone(),
            consent: self.consent,
            grants: self.flags.grants(),
            saves: None,
        };
        let started = Timestamp::now();
        let mut plugin = builds.next_added().await?;
        loop {
            plugin = tokio::select! {
                ended = log::follow_output(home.clone(), plugin.clone(), started) => return ended,
                name = builds.until_renamed(&plugin) => name?,
            };
        }
    }
}

struct BuildLoop {
    project: PathBuf,
    home: Home,
    consent: Consent,
    /// Given once, so that a later round does not undo a `cubby revoke`.
    grants: Vec<Grant>,
    /// Those since the last build began.
    saves: Option<Saves>,
}

impl BuildLoop {
    async fn until_renamed(&mut self, plugin: &PluginName) -> anyhow::Result<PluginName> {
        loop {
            let name = self.next_added().await?;
            if name != *plugin {
                return Ok(name);
            }
        }
    }

    /// A build that fails is reported and waited out. A refusal to add the plugin is final.
    async fn next_added(&mut self) -> anyhow::Result<PluginName> {
        loop {
            if let Some(saves) = self.saves.take() {
                output::note("Waiting for a save. Ctrl-C stops.");
                saves.next().await;
            }
            let saves = Saves::watch(&self.project, &self.home);
            self.saves = Some(saves.context("can't watch the project")?);
            match build::build(&self.project, &self.home).await {
                Ok(file) => {
                    let grants = mem::take(&mut self.grants);
                    return add::file(&self.home, &file, &self.consent, grants).await;
                }
                Err(error) => {
                    failure::report(&error);
                    output::note("What is installed stays as it was.");
                }
            }
        }
    }
}
