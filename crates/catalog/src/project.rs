//! A project's plugins, beside the person's own. Wherever the two compete, the person's win.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use cubby_config::{Config, Home, Project};
use cubby_model::PluginName;
use cubby_model::text::escape;
use cubby_platform::disk::Stamp;
use cubby_store::Store;

use super::Plugin;
use super::folder::{self, Folder};

/// Of the project's file, and of what a person has accepted.
type Stamps = [Option<Stamp>; 2];

/// What a project adds to a snapshot.
#[derive(PartialEq)]
pub struct ProjectStatus {
    pub home: Arc<Home>,
    /// The tables in the snapshot's settings that are the project's.
    pub plugins: BTreeSet<PluginName>,
    /// Why its file, or a table in it, does not hold.
    pub warnings: Vec<String>,
    watched: [PathBuf; 2],
    stamps: Stamps,
}

impl ProjectStatus {
    pub(super) fn is_current(&self) -> bool {
        stamps(&self.watched) == self.stamps
    }
}

/// The project's file as it was last read.
pub(super) struct Overlay {
    pub(super) home: Arc<Home>,
    pub(super) store: Arc<dyn Store>,
    /// Empty unless the file is accepted: no earlier content stays in force.
    pub(super) config: Config,
    error: Option<String>,
    watched: [PathBuf; 2],
    stamps: Stamps,
    /// The names of the person's own files, as they were last seen.
    own_files: BTreeSet<PluginName>,
}

impl Overlay {
    pub(super) fn new(project: &Project) -> Self {
        let (home, config) = (project.home(), Config::default());
        let mut overlay = Self {
            store: cubby_store::open(&home, &config),
            home: Arc::new(home),
            config,
            error: None,
            watched: watched(project),
            stamps: Stamps::default(),
            own_files: BTreeSet::new(),
        };
        overlay.read();
        overlay
    }

    /// Adds the project's tables to `config`, and its plugins' files to `folder` if that was read.
    pub(super) fn lay_over(
        &mut self,
        config: &mut Config,
        folder: Option<&mut Folder>,
    ) -> ProjectStatus {
        if stamps(&self.watched) != self.stamps {
            self.read();
            if let Some(error) = &self.error {
                tracing::warn!("{}", escape(error, &[]));
            }
        }
        if let Some(folder) = &folder {
            let names = folder
                .files
                .iter()
                .filter_map(|(_, name)| name.as_ref().ok());
            self.own_files = names.cloned().collect();
        }
        let (mut plugins, mut warnings) = (BTreeSet::new(), Vec::from_iter(self.error.clone()));
        for (name, table) in &self.config.plugins {
            if self.own_files.contains(name) || config.plugins.contains_key(name) {
                warnings.push(format!(
                    "the project's {name} is not served, as you have a plugin of that name."
                ));
            } else {
                config.plugins.insert(name.clone(), table.clone());
                plugins.insert(name.clone());
            }
        }
        if let Some(folder) = folder {
            let mut files = folder::files(&self.home);
            files.retain(|(_, name)| name.as_ref().is_ok_and(|name| plugins.contains(name)));
            folder.files.extend(files);
        }
        ProjectStatus {
            home: self.home.clone(),
            plugins,
            warnings,
            watched: self.watched.clone(),
            stamps: self.stamps,
        }
    }

    fn read(&mut self) {
        // A command that saves makes three writes. Read across one, the file may seem unaccepted.
        for _ in 0..4 {
            self.stamps = stamps(&self.watched);
            (self.config, self.error) = match Config::load(&self.home) {
                Ok(config) => (config, None),
                Err(error) => (Config::default(), Some(error.to_string())),
            };
            if self.error.is_none() || stamps(&self.watched) == self.stamps {
                break;
            }
        }
    }
}

/// The files that decide which of the project's tables hold.
pub(super) fn watched(project: &Project) -> [PathBuf; 2] {
    [project.file(), project.acceptance_file()]
}

fn stamps(files: &[PathBuf; 2]) -> Stamps {
    files.each_ref().map(|file| folder::stamp(file).ok())
}

/// Leaves out the project's plugins, if one of the person's is among those that claim something.
pub fn prefer_own(claimants: &mut Vec<&Arc<Plugin>>) {
    if claimants.iter().any(|plugin| !plugin.is_projects()) {
        claimants.retain(|plugin| !plugin.is_projects());
    }
}

/// Drops the project's claims to the names that the person's plugins claim, or that are `withheld`
/// from those. Two claims would cancel each other.
pub(super) fn give_way<'a, T>(
    claims: &mut Vec<T>,
    identify: fn(&T) -> (&str, &Plugin),
    withheld: impl IntoIterator<Item = &'a str>,
    conflicts: &mut Vec<String>,
) {
    if !claims.iter().any(|claim| identify(claim).1.is_projects()) {
        return;
    }
    let own = claims
        .iter()
        .map(identify)
        .filter(|(_, plugin)| !plugin.is_projects());
    let mut taken: HashSet<String> = own.map(|(name, _)| name.to_owned()).collect();
    taken.extend(withheld.into_iter().map(str::to_owned));
    claims.retain(|claim| {
        let (name, plugin) = identify(claim);
        let gives_way = plugin.is_projects() && taken.contains(name);
        if gives_way {
            conflicts.push(format!(
                "The project's {} does not serve {name:?}, as a plugin of yours has that name.",
                plugin.name
            ));
        }
        !gives_way
    });
}
