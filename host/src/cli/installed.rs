//! What is installed, for the commands that are about plugins.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use cubby_catalog::{Catalog, Plugin, Selection, Snapshot, prefixed};
use cubby_config::{Config, ConfigError, Home, NetRule, PluginConfig, nearest};
use cubby_gate::audit::Audit;
use cubby_model::{Listing, PluginName};
use cubby_platform::disk;
use cubby_server::PluginLoader;
use cubby_sharing::lock::{LockFile, Locks};
use cubby_sharing::staged;
use itertools::Itertools;

use super::failure::Hint;
use super::{output, progress, project, trial};

pub fn open(home: Home) -> anyhow::Result<Arc<Catalog>> {
    staged::recover(&home).context("can't finish installing a plugin")?;
    Ok(catalog(home, Selection::default())?)
}

/// What a client would be served here: the person's plugins, and the project's.
pub fn open_with_project(home: Home) -> anyhow::Result<Arc<Catalog>> {
    staged::recover(&home).context("can't finish installing a plugin")?;
    let selection = Selection {
        project: project::find(&home),
        ..Selection::default()
    };
    Ok(catalog(home, selection)?)
}

/// The names that have a file, in the home that each belongs to.
pub fn names(home: &Home, snapshot: &Snapshot) -> BTreeSet<PluginName> {
    let mut names = cubby_catalog::names(home);
    if let Some(project) = &snapshot.project {
        names.extend(&cubby_catalog::names(&project.home) & &project.plugins);
    }
    names
}

/// A catalog with every kind of plugin.
pub fn catalog(home: Home, selection: Selection) -> Result<Arc<Catalog>, ConfigError> {
    let audit = Audit::new(&home);
    Catalog::open(home, selection, audit, PluginLoader::new)
}

/// Compiles whatever was dropped into the folder and has not been seen yet.
pub async fn load(catalog: &Arc<Catalog>) -> Arc<Snapshot> {
    load_claimants(catalog, "").await
}

/// As [`load`], for just the plugins that could serve a name that begins with `start`.
pub async fn load_claimants(catalog: &Arc<Catalog>, start: &str) -> Arc<Snapshot> {
    let _spinner = progress::spinner("Loading plugins".to_owned());
    catalog.load(start).await
}

/// None if the plugin is disabled, or does not load.
pub async fn load_one(catalog: &Arc<Catalog>, name: &PluginName) -> Option<Arc<Plugin>> {
    let prefix = prefixed(name, &catalog.snapshot().config.plugin(name), "");
    let snapshot = load_claimants(catalog, &prefix).await;
    snapshot.plugins.get(name).cloned()
}

/// After installing: fills the cache, so that a server's first start has nothing to load, and
/// warns of names that are not served.
pub async fn conclude(catalog: &Arc<Catalog>) {
    load(catalog).await.conflicts.iter().for_each(output::warn);
}

/// Compiles and describes a component that is not installed.
pub async fn examine(
    catalog: &Arc<Catalog>,
    name: &PluginName,
    component: Vec<u8>,
) -> anyhow::Result<Arc<Listing>> {
    Ok(trial::list(name, component, &None, catalog).await?)
}

/// The plugins' files, as they were when it was read.
pub struct Folder(HashMap<PluginName, Vec<PathBuf>>);

impl Folder {
    pub fn read(home: &Home) -> Self {
        let files = cubby_catalog::files(home).into_iter();
        let named = files.filter_map(|(file, name)| Some((name.ok()?, file)));
        Self(named.into_group_map())
    }

    /// More than one file can spell a name.
    pub fn files(&self, plugin: &PluginName) -> &[PathBuf] {
        self.0.get(plugin).map_or(&[], Vec::as_slice)
    }
}

/// There if the plugin is a converted server, whose lock is intact.
pub fn lock(home: &Home, plugin: &PluginName, table: &PluginConfig) -> Option<LockFile> {
    Locks::of(home, plugin)
        .read(table.pin.digest.as_ref()?)
        .ok()
}

pub fn delete(files: &[PathBuf]) -> anyhow::Result<()> {
    for file in files {
        disk::remove(file).with_context(|| format!("can't delete {}", file.display()))?;
    }
    Ok(())
}

pub fn require(home: &Home, plugin: &PluginName) -> anyhow::Result<()> {
    let names = cubby_catalog::names(home);
    if names.contains(plugin) {
        return Ok(());
    }
    let hint = match nearest(plugin.as_str(), names.iter().map(PluginName::as_str)) {
        Some(name) => format!("did you mean {name}?"),
        None => "`cubby list` shows the plugins, and `cubby add` installs one".to_owned(),
    };
    Err(anyhow!("no plugin named {plugin} is installed")).hint(hint)
}

pub fn require_enabled(config: &Config, plugin: &PluginName) -> anyhow::Result<()> {
    match config.plugin(plugin).is_disabled {
        true => {
            Err(anyhow!("{plugin} is disabled")).hint(format_args!("run: cubby enable {plugin}"))
        }
        false => Ok(()),
    }
}

/// A warning, if a model could read files with one tool and send them anywhere with another.
pub fn exposure(home: &Home, config: &Config) -> Option<String> {
    exposure_among(cubby_catalog::names(home), config)
}

pub fn exposure_among(mut names: BTreeSet<PluginName>, config: &Config) -> Option<String> {
    names.retain(|name| !config.plugin(name).is_disabled);
    let holders = |holds: fn(&PluginConfig) -> bool| {
        let holders = names.iter().filter(|name| holds(&config.plugin(name)));
        let holders: Vec<_> = holders.map(PluginName::as_str).collect();
        (!holders.is_empty()).then(|| holders.join(", "))
    };
    let files = holders(|plugin| plugin.files.grant_any())?;
    let network = holders(|plugin| plugin.net.iter().any(NetRule::is_wildcard))?;
    Some(format!(
        "the plugins together hold files ({files}) and open network ({network}), so text that a \
         model reads can talk it into sending those files out. Name exact hosts in `net`, or put \
         the tools that connect under `approve`."
    ))
}
