//! Finding the plugin that serves an entry already, or else a name that nothing has.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use cubby_config::{Config, Home, Project};
use cubby_model::PluginName;

use super::{Wish, grants};
use crate::cli::draft::{Draft, TakenNames};
use crate::cli::import::entry::{Entry, Location};
use crate::cli::import::memory;
use crate::cli::import::record::{PluginId, Record};
use crate::cli::installed;
use crate::cli::source::Source;

pub struct Names<'a> {
    record: &'a Record,
    /// The plugin of each entry that was moved earlier, or is in this plan.
    given: Vec<(Location, PluginId)>,
    secrets: HashMap<Option<PathBuf>, TakenNames>,
}

impl<'a> Names<'a> {
    pub fn new(record: &'a Record) -> Self {
        let earlier = record.contents.entries.iter();
        Self {
            record,
            given: earlier
                .map(|it| (it.location.clone(), it.plugin.clone()))
                .collect(),
            secrets: HashMap::new(),
        }
    }

    /// Gives the plugin for `entries` and its home, with a draft unless it is installed.
    pub async fn place(
        &mut self,
        entries: &[Entry],
        wish: &Wish,
    ) -> anyhow::Result<(PluginId, Home, Option<Draft>)> {
        let source = Source::find(Path::new(&wish.destination.source))?;
        let mut id = PluginId {
            name: source.name().or_else(|_| "server".parse())?,
            project: entries[0].project.clone(),
        };
        let home = id.home(self.record.home())?;
        let config = Config::load(&home)?;
        // Only under its own name does a stand-in keep its tools' names.
        let usual = source.is_stand_in(&id.name).then(|| id.name.clone());
        let own = entries[0].location.name.parse().unwrap_or(id.name);
        id.name = self.unused(usual, own, &id.project, &home, &config).await?;

        let taken = match self.secrets.entry(id.project.clone()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => slot.insert(TakenNames::read(&config, &home)?),
        };
        let mut draft = Draft::new(&id.name, Arc::default(), taken, &home);
        grants::fill(&mut draft, &wish.destination, &source)?;

        let installed = cubby_catalog::names(&home).into_iter();
        let mut installed = installed.map(|name| PluginId { name, ..id.clone() });
        let twin = installed.find(|other| {
            let table = config.plugin(&other.name);
            let bin = || installed::lock(&home, &other.name, &table)?.lock.bin;
            table.source == Some(source.to_string())
                && (wish.is_off || !table.is_disabled)
                && (wish.destination.bin.is_none() || wish.destination.bin == bin())
                && grants::is_served_by(&table, &home, &draft)
                && self.may_share(other, entries, wish)
        });
        let (id, draft) = twin.map_or((id, Some(draft)), |twin| (twin, None));
        self.given
            .extend(entries.iter().map(|it| (it.location.clone(), id.clone())));
        Ok((id, home, draft))
    }

    /// Two accounts stay two, and so do two graphs.
    fn may_share(&self, plugin: &PluginId, entries: &[Entry], wish: &Wish) -> bool {
        let mut served = self.given.iter().filter(|(_, it)| it == plugin);
        let made = self.record.plugin(plugin);
        !served.any(|(other, _)| entries.iter().any(|it| it.location.is_beside(other)))
            && (wish.destination.source != memory::SOURCE
                || made.is_some_and(|it| it.memory_file == wish.destination.memory_file))
    }

    /// A name with no file, table or state, so that nothing is replaced or inherited.
    async fn unused(
        &self,
        usual: Option<PluginName>,
        own: PluginName,
        project: &Option<PathBuf>,
        home: &Home,
        config: &Config,
    ) -> anyhow::Result<PluginName> {
        let owner = self.record.home();
        let mut taken = Vec::from_iter(cubby_catalog::names(home));
        taken.extend(cubby_catalog::names(owner));
        taken.extend(config.plugins.keys().cloned());
        taken.extend(Config::load(owner)?.plugins.keys().cloned());
        let near = self.given.iter().map(|(_, id)| id);
        let near = near.filter(|id| id.project.is_none() || id.project == *project);
        taken.extend(near.map(|id| id.name.clone()));
        // A plugin of the person's would take the place of a project's.
        if project.is_none() {
            let homes = Project::all(owner).into_iter().map(|it| it.home());
            taken.extend(homes.flat_map(|it| cubby_catalog::names(&it)));
        }

        let store = cubby_store::open(home, config);
        let numbered = (2..).map_while(|copy| format!("{own:.40}-{copy}").parse().ok());
        for name in usual.into_iter().chain([own.clone()]).chain(numbered) {
            if !taken.contains(&name) && !store.has_entries(name.as_str()).await? {
                return Ok(name);
            }
        }
        None.context("no name is free for it")
    }
}
