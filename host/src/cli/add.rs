//! `cubby add`: checks plugins, settles their grants with a person, and only then installs them.

mod install_kind;
mod offer;
mod plan;

use std::mem;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use cubby_config::{ConfigEdit, Grant, Home, TrustedKey};
use cubby_model::PluginName;

pub use self::offer::Offer;
pub use self::plan::{Author, Plan, Request};
use super::ask::Consent;
use super::draft::TakenNames;
use super::failure::Hint;
use super::grant_flags::GrantFlags;
use super::remote::{ClientFlags, HeaderFlag};
use super::secret_flag::SecretFlags;
use super::source::Source;
use super::{installed, key, output};

#[derive(clap::Args)]
pub struct Args {
    /// npm:PACKAGE[@VERSION], pypi:PACKAGE[==VERSION], a name from `cubby search`, a server's
    /// folder, a .wasm file, the https:// URL of a remote server or a file, or an oci:// reference
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The arguments that a server starts with
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Install it under this name
    #[arg(long = "as", value_name = "NAME")]
    name: Option<PluginName>,
    /// Convert this executable, of a package that has several
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Take it only if this minisign public key signed it, now and at every update
    #[arg(long = "key", value_name = "KEY", value_parser = key::trusted)]
    keys: Vec<TrustedKey>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    flags: GrantFlags,
    #[command(flatten)]
    secrets: SecretFlags,
    /// Send this to a remote server with each request. A key in it is kept as a secret
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<HeaderFlag>,
    #[command(flatten)]
    client: ClientFlags,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let sources = self.named_sources().await?;
        let request = Request {
            author: Author::Anyone,
            consent: &self.consent,
            keys: &self.keys,
            grants: self.flags.grants(),
            secrets: &self.secrets.checked(&home)?,
            args: &self.args,
            bin: self.bin.as_deref(),
            headers: &self.headers,
            client: &self.client,
        };
        install(&home, sources, request).await
    }

    async fn named_sources(&self) -> anyhow::Result<Vec<(PluginName, Source)>> {
        let is_for_remote = !self.headers.is_empty() || self.client != ClientFlags::default();
        for (flag, is_given) in [
            ("a remote server's flag", is_for_remote),
            ("--as", self.name.is_some()),
            ("--bin", self.bin.is_some()),
            ("--secret", !self.secrets.is_empty()),
            ("-- ARGS", !self.args.is_empty()),
        ] {
            let is_clear = !is_given || self.sources.len() == 1;
            ensure!(is_clear, "{flag} takes one source at a time");
        }
        let mut named: Vec<(PluginName, Source)> = Vec::new();
        for text in &self.sources {
            let source = Source::find(text)?.identified().await?;
            ensure!(
                !is_for_remote || matches!(source, Source::RemoteServer(_)),
                "--header, --client-id and --port are for a remote server, and {source} is none"
            );
            ensure!(
                self.bin.is_none() || matches!(source, Source::Server(_)),
                "--bin is for an npm or PyPI package, and {source} is none"
            );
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
    let request = Request {
        author: Author::User,
        consent,
        keys: &[],
        grants,
        secrets: &[],
        args: &[],
        bin: None,
        headers: &[],
        client: &ClientFlags::default(),
    };
    install(home, vec![(name.clone(), source)], request).await?;
    Ok(name)
}

async fn install(
    home: &Home,
    sources: Vec<(PluginName, Source)>,
    mut request: Request<'_>,
) -> anyhow::Result<()> {
    let catalog = installed::open(home.clone())?;
    let store = &**catalog.store();
    let folder = installed::Folder::read(home);
    let taken = TakenNames::read(&catalog.snapshot().config, home)?;
    let shared_grants = match sources.len() {
        1 => Vec::new(),
        _ => mem::take(&mut request.grants),
    };
    let mut plans = Vec::new();
    for (name, source) in sources {
        let failure = format!("can't add {source}");
        let plan = Plan::new(name, source, &request, &taken, &folder, &catalog).await;
        plans.push(plan.context(failure)?);
    }
    plan::distribute(shared_grants, &mut plans)?;
    for plan in &mut plans {
        plan.settle(store, request.consent).await?;
    }

    let mut edit = ConfigEdit::begin(home)?;
    for plan in &mut plans {
        let installed = plan
            .install(home, &mut edit, catalog.store(), |_, _| Ok(()))
            .await;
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
