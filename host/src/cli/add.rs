//! `cubby add`: checks plugins, settles their grants with a person, and only then installs them.

mod occupant;
mod offer;
mod plan;
mod source;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};

use self::plan::Plan;
use self::source::Source;
use super::ask::Consent;
use super::failure::Hint;
use super::grant_flags::GrantFlags;
use super::{installed, output};
use crate::config::{ConfigEdit, Grant, Home, Secrets};
use crate::model::PluginName;

#[derive(clap::Args)]
pub struct Args {
    /// The name of a bundled plugin, or a .wasm file
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Install it under this name
    #[arg(long = "as", value_name = "NAME")]
    name: Option<PluginName>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    flags: GrantFlags,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let sources = self.named_sources()?;
        install(&home, sources, &self.consent, self.flags.grants()).await?;
        Ok(ExitCode::SUCCESS)
    }

    fn named_sources(&self) -> anyhow::Result<Vec<(PluginName, Source)>> {
        ensure!(
            self.name.is_none() || self.sources.len() == 1,
            "--as takes one source at a time"
        );
        let mut named: Vec<(PluginName, Source)> = Vec::new();
        for text in &self.sources {
            let source = Source::find(text)?;
            let name = self.name.clone().map_or_else(|| source.name(), Ok)?;
            if named.iter().any(|(other, _)| *other == name) {
                return Err(anyhow!("two of these would be named {name}"))
                    .hint("add one of them by itself, with --as");
            }
            named.push((name, source));
        }
        Ok(named)
    }
}

/// Adds one file, as the command does.
pub async fn file(
    home: &Home,
    file: &Path,
    consent: &Consent,
    grants: Vec<Grant>,
) -> anyhow::Result<PluginName> {
    let source = Source::find(file)?;
    let name = source.name()?;
    install(home, vec![(name.clone(), source)], consent, grants).await?;
    Ok(name)
}

async fn install(
    home: &Home,
    sources: Vec<(PluginName, Source)>,
    consent: &Consent,
    grants: Vec<Grant>,
) -> anyhow::Result<()> {
    let (catalog, store) = installed::open(home.clone())?;
    let config = catalog.snapshot().config.clone();
    let mut plans = Vec::new();
    for (name, source) in sources {
        let failure = format!("can't add {source}");
        plans.push(
            Plan::new(name, source, &catalog, &config)
                .await
                .context(failure)?,
        );
    }
    plan::hand_out(grants, &mut plans)?;

    let mut taken = config.secrets();
    taken.extend(Secrets::of(home).names()?);
    for plan in &mut plans {
        plan.settle(&*store, consent, &mut taken).await?;
    }

    let mut edit = ConfigEdit::begin(home)?;
    for plan in &plans {
        let installed = plan.install(home, &mut edit, &*store).await;
        installed.with_context(|| format!("can't add {}", plan.source))?;
    }
    let config = edit.config().clone();
    drop(edit);
    // Fills the cache, so that a server's first start has nothing to load.
    let conflicts = installed::load(&installed::open(home.clone())?.0)
        .await
        .conflicts
        .clone();
    for plan in &plans {
        plan.report(&config)?;
    }
    let warnings = conflicts
        .into_iter()
        .chain(installed::exposure(home, &config));
    warnings.for_each(output::warn);
    Ok(())
}
