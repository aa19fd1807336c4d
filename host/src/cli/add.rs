//! `cubby add`: checks plugins, settles their grants with a person, and only then installs them.

mod install_kind;
mod offer;
mod plan;
mod service_url;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use cubby_config::{ConfigEdit, Grant, Home, Secrets, TrustedKey};
use cubby_model::PluginName;

use self::plan::{Author, Plan};
use super::ask::Consent;
use super::failure::Hint;
use super::grant_flags::GrantFlags;
use super::source::Source;
use super::{installed, key, output};

#[derive(clap::Args)]
pub struct Args {
    /// The name of a bundled plugin, a .wasm file, an https:// URL or an oci:// reference
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Install it under this name
    #[arg(long = "as", value_name = "NAME")]
    name: Option<PluginName>,
    /// Take it only if this minisign public key signed it, now and at every update
    #[arg(long = "key", value_name = "KEY", value_parser = key::trusted)]
    keys: Vec<TrustedKey>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    flags: GrantFlags,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let sources = self.named_sources()?;
        let grants = self.flags.grants();
        let (keys, consent) = (&self.keys, &self.consent);
        install(&home, sources, Author::Anyone, keys, consent, grants).await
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

/// Adds a file that the user has just built.
pub async fn file(
    home: &Home,
    file: &Path,
    consent: &Consent,
    grants: Vec<Grant>,
) -> anyhow::Result<PluginName> {
    let source = Source::find(file)?;
    let name = source.name()?;
    let sources = vec![(name.clone(), source)];
    install(home, sources, Author::User, &[], consent, grants).await?;
    Ok(name)
}

async fn install(
    home: &Home,
    sources: Vec<(PluginName, Source)>,
    author: Author,
    keys: &[TrustedKey],
    consent: &Consent,
    grants: Vec<Grant>,
) -> anyhow::Result<()> {
    let catalog = installed::open(home.clone())?;
    let store = &**catalog.store();
    let config = catalog.snapshot().config.clone();
    let folder = installed::Folder::read(home);
    let mut plans = Vec::new();
    for (name, source) in sources {
        let failure = format!("can't add {source}");
        let plan = Plan::new(name, source, author, keys, &folder, &catalog).await;
        plans.push(plan.context(failure)?);
    }
    plan::distribute(grants, &mut plans)?;

    let mut taken = config.secrets();
    taken.extend(Secrets::of(home).names()?);
    for plan in &mut plans {
        plan.settle(store, consent, &mut taken).await?;
    }

    let mut edit = ConfigEdit::begin(home)?;
    for plan in &plans {
        let installed = plan.install(home, &mut edit, store).await;
        installed.with_context(|| format!("can't add {}", plan.source))?;
    }
    let config = edit.config().clone();
    drop(edit);
    for plan in &plans {
        plan.report(&config)?;
    }
    installed::conclude(&catalog).await;
    installed::exposure(home, &config)
        .into_iter()
        .for_each(output::warn);
    Ok(())
}
