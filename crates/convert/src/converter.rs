//! One ecosystem's converter, which installs a package and then builds a component of it.

mod protocol;
mod toolchain;
mod unpack;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cubby_model::Digest;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub use self::protocol::{Installed, Variable};
use self::protocol::{Job, Outcome};
use super::{Ecosystem, Package};

/// Is told what is being done. The text may quote a package.
type Progress<'a> = &'a (dyn Fn(&str) + Sync);

pub struct Converter {
    ecosystem: Ecosystem,
    /// Each file's path in the repository, and its text.
    files: Vec<(&'static str, &'static str)>,
    /// A checkout of the repository, which is used in place of `files`.
    checkout: Option<PathBuf>,
}

/// What to install.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub package: &'a Package,
    /// Which of several executables.
    pub bin: Option<&'a str>,
    /// The [`Installed::lock`] of an earlier time, to get exactly those packages.
    pub lock: Option<&'a Value>,
}

/// What the server will start with, so that its start-up can be run ahead.
#[derive(Default, PartialEq, Serialize)]
pub struct Settings {
    pub args: Vec<String>,
    /// With no value where that is known only when the server runs, as a secret's is.
    pub env: BTreeMap<String, Option<String>>,
}

/// A package that is installed in a temporary folder, and of which no code has run.
pub struct Conversion {
    pub installed: Installed,
    builder: Command,
    job: Job,
    converter_version: String,
    scratch: TempDir,
}

pub struct Built {
    pub component: Vec<u8>,
    pub warnings: Vec<String>,
}

impl Converter {
    /// Picks its own from the repository's `files`.
    pub fn new(
        ecosystem: Ecosystem,
        files: impl Iterator<Item = (&'static str, &'static str)>,
        checkout: Option<PathBuf>,
    ) -> Self {
        let is_own = |path: &Path| path.starts_with("wit") || path.starts_with(ecosystem.sdk());
        let files = files.filter(|(path, _)| is_own(path.as_ref())).collect();
        Self {
            ecosystem,
            files,
            checkout,
        }
    }

    /// It changes with the converter's sources, and not with every release of cubby.
    pub fn version(&self) -> String {
        let parts = Vec::from_iter(self.files.iter().flat_map(|(path, text)| [*path, *text]));
        Digest::of(parts.join("\0").as_bytes()).hex()[..12].to_owned()
    }

    /// Whether this very version made `component`, for these `settings`.
    pub fn has_built(&self, component: &[u8], settings: &Settings) -> bool {
        component.ends_with(&stamp(&self.version(), settings))
    }

    /// Keeps the converter, and its temporary files, below `cache`.
    pub async fn install(
        &self,
        request: Request<'_>,
        cache: &Path,
        progress: Progress<'_>,
    ) -> anyhow::Result<Conversion> {
        let ecosystem = self.ecosystem;
        let folder = cache.join(format!("converters/{ecosystem}"));
        let scratch = unpack::scratch(&folder).context("can't make a folder in the cache")?;
        ecosystem.require_tools(scratch.path()).await?;
        let root = match &self.checkout {
            Some(checkout) => checkout.clone(),
            None => unpack::ready(self, &folder, progress).await?,
        };
        let sdk = root.join(ecosystem.sdk());
        let job = Job::new(request, scratch.path().join("work"));
        fs::create_dir(&job.work)?;
        let command = ecosystem.converter(&sdk, cache);
        let outcome = protocol::run(command, "install", &job, scratch.path(), progress);
        let Outcome::Installed(installed) = outcome.await? else {
            bail!("the converter did not say what it installed");
        };
        Ok(Conversion {
            installed,
            builder: ecosystem.converter(&sdk, cache),
            job,
            converter_version: self.version(),
            scratch,
        })
    }
}

impl Conversion {
    pub async fn build(self, settings: Settings, progress: Progress<'_>) -> anyhow::Result<Built> {
        let (scratch, out) = (self.scratch.path(), self.scratch.path().join("server.wasm"));
        let stamp = stamp(&self.converter_version, &settings);
        let job = self.job.for_build(settings, out.clone());
        let outcome = protocol::run(self.builder, "build", &job, scratch, progress);
        let Outcome::Built { warnings } = outcome.await? else {
            bail!("the converter did not say what it built");
        };
        let mut component = fs::read(out).context("the converter built nothing")?;
        component.extend(stamp);
        Ok(Built {
            component,
            warnings,
        })
    }
}

/// A custom section that tells how a component was made. Each length in it fits one byte.
fn stamp(converter_version: &str, settings: &Settings) -> Vec<u8> {
    const NAME: &str = "cubby-converter";
    let settings = Digest::of(json!(settings).to_string().as_bytes());
    let text = format!("{converter_version} {}", settings.hex());
    let header = [0, (1 + NAME.len() + text.len()) as u8, NAME.len() as u8];
    [&header, NAME.as_bytes(), text.as_bytes()].concat()
}
