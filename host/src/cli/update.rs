//! `cubby update`: fetches what each plugin's source has now, shows how it differs, and asks.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cubby_catalog::Catalog;
use cubby_config::Home;
use cubby_model::PluginName;

use super::ask::Consent;
use super::existing::ExistingPlugin;
use super::failure::{self, Hint};
use super::installed::{self, Folder};
use super::release::Release;
use super::review::Review;
use super::source::Source;
use super::trial::Trial;
use super::{output, remote, server};

#[derive(clap::Args)]
pub struct Args {
    /// By default, all that are installed, enabled and have a source
    #[arg(value_name = "PLUGIN")]
    plugins: Vec<PluginName>,
    /// Take it from here from now on, such as from another tag
    #[arg(long, value_name = "SOURCE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(mut self, home: Home) -> anyhow::Result<ExitCode> {
        ensure!(
            self.from.is_none() || self.plugins.len() == 1,
            "--from takes the name of one plugin"
        );
        let catalog = installed::open(home.clone())?;
        if self.plugins.is_empty() {
            let config = &catalog.snapshot().config;
            let names = cubby_catalog::names(&home).into_iter();
            let names = names.filter(|it| !config.plugin(it).is_disabled);
            self.plugins = Vec::from_iter(names.filter(|it| config.plugin(it).source.is_some()));
        }
        if self.plugins.is_empty() {
            output::note("No plugin has a source to update it from. `cubby add` records one.");
        }
        let (folder, from) = (Folder::read(&home), self.from.as_deref());
        let mut code = ExitCode::SUCCESS;
        for name in &self.plugins {
            let updated = update(name, from, &folder, &catalog, &self.consent).await;
            if let Err(error) = updated.with_context(|| format!("can't update {name}")) {
                code = failure::report(&error);
            }
        }
        installed::conclude(&catalog).await;
        Ok(code)
    }
}

async fn update(
    name: &PluginName,
    from: Option<&Path>,
    folder: &Folder,
    catalog: &Arc<Catalog>,
    consent: &Consent,
) -> anyhow::Result<()> {
    let home = catalog.home();
    let existing = ExistingPlugin::of(name, folder, &catalog.snapshot().config);
    let (recorded, keys) = (&existing.config.source, &existing.config.pin.keys);
    if recorded.is_none() {
        installed::require(home, name)?;
    }
    let source = match (from, recorded) {
        (Some(text), _) => Source::find(text)?,
        (None, Some(text)) => Source::recorded(text, home)?,
        (None, None) => {
            return Err(anyhow!("cubby.toml has no source for it"))
                .hint(format_args!("run: cubby update {name} --from SOURCE"));
        }
    };
    if from.is_some()
        && (existing.config.remote.is_some() || matches!(source, Source::RemoteServer(_)))
    {
        return Err(anyhow!("a remote server's grants are for its one address")).hint(
            format_args!("to replace the plugin, run: cubby add SOURCE --as {name}"),
        );
    }
    let is_moved = from.is_some() && Some(source.to_string()) != *recorded;
    let installed = existing.component(home);
    let current = installed.as_ref();
    let current = current.filter(|it| !is_moved && existing.is_served(home, it));
    let trial = Trial::Unreviewed(existing.config.clone(), consent);
    let mut release = if let Source::Server(server) = &source {
        server::refuse_keys(keys)?;
        let is_same = |recorded: &str| source.is_same_plugin(recorded, home);
        let old = existing.lock(home).map(|file| file.lock);
        let old = old.filter(|_| recorded.as_deref().is_some_and(is_same));
        let bin = old.as_ref().and_then(|lock| lock.bin.as_deref());
        let download = server.latest(bin, home).await?;
        if let Some(old) = old.filter(|old| old.packages == download.lock.lock.packages)
            && current.is_some_and(|(component, _)| server.is_current(component, trial.table()))
        {
            return up_to_date(&format!("{name} {}", old.version));
        }
        let build = download.build(trial.table()).await?;
        Release::converted(name, Some(source.to_string()), build, trial, catalog).await?
    } else {
        let limit = catalog.snapshot().config.limits.plugin_size;
        let package = match &existing.config.remote {
            Some(url) => remote::fetch(name, url, trial.table().clone(), catalog).await?,
            None => source.fetch(None, !keys.is_empty(), limit).await?,
        };
        Release::check(name, Some(&source), package, keys, trial, catalog).await?
    };
    if from.is_none() {
        // It stays as the file spells it.
        release.source.clone_from(recorded);
    }
    if current.is_some_and(|(_, digest)| *digest == release.digest) {
        return up_to_date(&release.title());
    }
    let (component, _) = installed.unzip();
    let review = Review::new(&existing, component, &release, catalog).await;
    if from.is_none() {
        review.refuse_downgrade()?;
    }
    if !review.confirm("Update", consent)? {
        return output::print(format_args!("{name} stays as it is."));
    }
    let way_back = if review.install(&existing, &release, home)? {
        format!(" To go back, run: cubby restore {name}")
    } else {
        String::new()
    };
    output::print(format_args!("Updated {}.{way_back}", release.title()))
}

fn up_to_date(title: &str) -> anyhow::Result<()> {
    output::print(format_args!("{} is up to date.", output::one_line(title)))
}
