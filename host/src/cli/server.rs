//! An existing npm or PyPI server, on its way to being a component.

use std::{env, iter};

use anyhow::ensure;
use cubby_config::{Home, PluginConfig, TrustedKey};
use cubby_convert::{Conversion, Converter, Package, Recipe, Request, Settings};
use cubby_sharing::lock::{Lock, LockFile};
use jiff::Timestamp;

use super::secret_like::is_secret;
use super::{output, progress};
use crate::sources;

/// Names a checkout of cubby's repository, whose converters then run in place of the built-in ones.
const CHECKOUT: &str = "CUBBY_CONVERTERS";

pub struct Server {
    pub package: Package,
    pub recipe: Option<Recipe>,
}

/// Its packages are downloaded, and none of its code has run.
pub struct Download {
    pub conversion: Conversion,
    pub lock: LockFile,
}

pub struct Build {
    pub component: Vec<u8>,
    pub lock: LockFile,
}

impl Server {
    pub fn of(package: Package) -> anyhow::Result<Self> {
        let mut recipes = sources::recipes()?.into_iter();
        let recipe = recipes.find(|recipe| recipe.source.is_same(&package));
        Ok(Self { package, recipe })
    }

    pub fn name(&self) -> String {
        match &self.recipe {
            Some(recipe) => recipe.name.clone(),
            None => self.package.short_name(),
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.package, Package::Folder(..))
    }

    /// Whether converting the same packages again would give no better `component`. A folder's own
    /// files are in no lock, so they may always have changed.
    pub fn is_current(&self, component: &[u8], table: &PluginConfig) -> bool {
        !self.is_folder() && self.converter().has_built(component, &settings(table))
    }

    fn converter(&self) -> Converter {
        let checkout = env::var_os(CHECKOUT).map(Into::into);
        Converter::new(self.package.ecosystem(), sources::all(), checkout)
    }

    /// Whatever its source has now. With no `bin`, the recipe's holds.
    pub async fn latest(&self, bin: Option<&str>, home: &Home) -> anyhow::Result<Download> {
        let bin = bin.or_else(|| self.recipe.as_ref()?.bin.as_deref());
        let conversion = self.install(bin, None, home).await?;
        let installed = &conversion.installed;
        let lock = LockFile::new(Lock {
            name: installed.name.clone(),
            version: installed.version.clone(),
            bin: bin.map(str::to_owned),
            converter: self.converter().version(),
            converted: Timestamp::now(),
            packages: installed.lock.clone(),
        })?;
        Ok(Download { conversion, lock })
    }

    /// The very packages of `lock`.
    pub async fn locked(&self, lock: LockFile, home: &Home) -> anyhow::Result<Download> {
        let Lock { name, bin, .. } = &lock.lock;
        // `sync` shows a person the source, and not the lock.
        ensure!(
            self.package.may_be_named(name),
            "its lock is for another package, {name}"
        );
        let packages = Some(&lock.lock.packages);
        let conversion = self.install(bin.as_deref(), packages, home).await?;
        Ok(Download { conversion, lock })
    }

    async fn install(
        &self,
        bin: Option<&str>,
        lock: Option<&serde_json::Value>,
        home: &Home,
    ) -> anyhow::Result<Conversion> {
        let package = &self.package;
        let request = Request { package, bin, lock };
        let steps = progress::steps(format!("Fetching {package}"));
        self.converter().install(request, &home.cache, &steps).await
    }
}

impl Download {
    /// Gives a component that starts quickest under `table`, and holds none of its secrets.
    pub async fn build(self, table: &PluginConfig) -> anyhow::Result<Build> {
        let Lock { name, version, .. } = &self.lock.lock;
        let steps = progress::steps(format!("Converting {name} {version}"));
        let built = self.conversion.build(settings(table), &steps).await?;
        drop(steps);
        built.warnings.iter().for_each(output::warn);
        Ok(Build {
            component: built.component,
            lock: self.lock,
        })
    }
}

/// What is built into a component, which holds nothing that looks like a key.
fn settings(table: &PluginConfig) -> Settings {
    let variables = table.env.iter().map(|(name, value)| {
        let value = value.literal().filter(|value| !is_secret(name, value));
        (name.clone(), value)
    });
    let before = iter::once("").chain(table.args.iter().map(String::as_str));
    let args = before.zip(&table.args).map(|(before, arg)| {
        let option = Some(before)
            .filter(|it| it.starts_with('-'))
            .unwrap_or_default();
        let (name, value) = arg.split_once('=').unwrap_or((option, arg));
        let is_hidden = is_secret(name, value) || is_secret("", arg);
        if is_hidden {
            String::new()
        } else {
            arg.clone()
        }
    });
    let placeholders = table.placeholders();
    let placeholders = placeholders.map(|it| (it.variable.clone(), Some(it.text())));
    Settings {
        args: args.collect(),
        env: variables.chain(placeholders).collect(),
    }
}

/// Whether a server that was converted under one table starts as quickly under the other.
pub fn starts_alike(one: &PluginConfig, other: &PluginConfig) -> bool {
    settings(one) == settings(other)
}

pub fn refuse_keys(keys: &[TrustedKey]) -> anyhow::Result<()> {
    ensure!(
        keys.is_empty(),
        "an existing server has no minisign signature, so it can't be held to --key or `keys`"
    );
    Ok(())
}
