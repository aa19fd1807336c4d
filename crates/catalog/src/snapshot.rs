//! Everything that is served, at one moment.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cubby_config::{Config, Home};
use cubby_model::{CallError, Effect, Link, PluginName, Tool};
use cubby_platform::disk::Stamp;

use super::project::{ProjectStatus, give_way};
use super::served::{Directory, ServedPrompt, ServedTool, served_name};
use super::{Plugin, ToolRules, caching, mentions};

/// Never changes: a reload swaps in a new one, and calls in flight end on the one they began with.
pub struct Snapshot {
    /// Grows with every change.
    pub generation: u64,
    /// The person's settings, with the tables of the project's plugins.
    pub config: Arc<Config>,
    /// Why `config` is an earlier version of the file.
    pub config_error: Option<String>,
    pub project: Option<Arc<ProjectStatus>>,
    pub plugins: BTreeMap<PluginName, Arc<Plugin>>,
    pub failures: Vec<Failure>,
    /// Names that are not served though their plugin loaded, each with the reason, and settings
    /// that name no tool.
    pub conflicts: Vec<String>,
    pub(super) config_stamp: Option<Stamp>,
    pub(super) tools: Directory<ServedTool>,
    pub(super) prompts: Directory<ServedPrompt>,
    pub(super) templates: Directory<ServedTemplate>,
}

/// A file that did not load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub file: PathBuf,
    pub name: Option<PluginName>,
    pub reason: String,
}

pub struct ServedTemplate {
    pub plugin: Arc<Plugin>,
    index: usize,
}

impl ServedTemplate {
    pub fn link(&self) -> &Link {
        &self.plugin.listing.templates[self.index]
    }
}

/// `cubby.toml` as it was last read.
#[derive(Clone)]
pub(super) struct Settings {
    pub(super) config: Arc<Config>,
    pub(super) error: Option<String>,
    pub(super) stamp: Option<Stamp>,
    pub(super) project: Option<Arc<ProjectStatus>>,
}

impl Settings {
    pub(super) fn is_projects(&self, name: &PluginName) -> bool {
        (self.project.as_ref()).is_some_and(|it| it.plugins.contains(name))
    }
}

impl Snapshot {
    pub(super) fn new(
        generation: u64,
        settings: Settings,
        plugins: BTreeMap<PluginName, Arc<Plugin>>,
        failures: Vec<Failure>,
        read_only: bool,
    ) -> Self {
        let mut conflicts = Vec::new();
        let (mut tools, mut withheld, mut prompts, mut templates) =
            (vec![], vec![], vec![], vec![]);
        for plugin in plugins.values() {
            let listing = &plugin.listing;
            let rules = ToolRules::new(&plugin.name, &plugin.config, &listing.tools);
            rules.warn(&mut conflicts);
            let caching = caching::rule(plugin);
            for (index, tool) in listing.tools.iter().enumerate() {
                let needs_approval = rules.needs_approval(tool);
                let name = served_name(plugin, "tool", &tool.label.name);
                match (name, why_withheld(&rules, tool, read_only)) {
                    (Ok(name), None) => tools.push(ServedTool {
                        name,
                        needs_approval,
                        caching: caching(tool, needs_approval),
                        generation,
                        callers: mentions::callers(&plugin.config, &listing.tools, tool),
                        plugin: plugin.clone(),
                        index,
                    }),
                    (Ok(name), Some(why)) => withheld.push((name, why, plugin)),
                    (Err(why), None) => conflicts.push(why.to_string()),
                    (Err(_), Some(_)) => {}
                }
            }
            for (index, prompt) in listing.prompts.iter().enumerate() {
                match served_name(plugin, "prompt", &prompt.label.name) {
                    Ok(name) => prompts.push(ServedPrompt {
                        name,
                        plugin: plugin.clone(),
                        index,
                    }),
                    Err(why) => conflicts.push(why.to_string()),
                }
            }
            templates.extend((0..listing.templates.len()).map(|index| ServedTemplate {
                plugin: plugin.clone(),
                index,
            }));
        }

        let found = &mut conflicts;
        let own_withheld = withheld.iter().filter(|(.., it)| !it.is_projects());
        let own_withheld = own_withheld.map(|(name, ..)| name.as_str());
        give_way(&mut tools, |it| (&it.name, &it.plugin), own_withheld, found);
        give_way(&mut prompts, |it| (&it.name, &it.plugin), [], found);
        give_way(&mut templates, |it| (&it.link().uri, &it.plugin), [], found);
        let mut tools = Directory::new("tool", tools, |it| (&it.name, &it.plugin.name), found);
        for (name, why, plugin) in withheld {
            let why = format!("The tool {name:?} is not served: {why}.");
            tools.withhold(name, why, vec![plugin.name.clone()]);
        }
        Self {
            generation,
            config: settings.config,
            config_error: settings.error,
            config_stamp: settings.stamp,
            project: settings.project,
            tools,
            prompts: Directory::new("prompt", prompts, |it| (&it.name, &it.plugin.name), found),
            templates: Directory::new(
                "template",
                templates,
                |it| (&it.link().uri, &it.plugin.name),
                found,
            ),
            plugins,
            failures,
            conflicts,
        }
    }

    /// The project's home, if the table of that name is the project's.
    pub fn project_home(&self, name: &str) -> Option<&Home> {
        let project = self.project.as_ref()?;
        project.plugins.contains(name).then_some(&*project.home)
    }

    pub fn tools(&self) -> impl ExactSizeIterator<Item = &ServedTool> {
        self.tools.items.iter()
    }

    pub fn prompts(&self) -> impl ExactSizeIterator<Item = &ServedPrompt> {
        self.prompts.items.iter()
    }

    pub fn templates(&self) -> impl ExactSizeIterator<Item = &ServedTemplate> {
        self.templates.items.iter()
    }

    pub fn tool(&self, name: &str) -> Result<&ServedTool, CallError> {
        self.tools.get(name)
    }

    pub fn prompt(&self, name: &str) -> Result<&ServedPrompt, CallError> {
        self.prompts.get(name)
    }
}

fn why_withheld(rules: &ToolRules<'_>, tool: &Tool, read_only: bool) -> Option<&'static str> {
    if rules.disables(tool) {
        Some("`disable` in cubby.toml names it")
    } else if read_only && tool.effect != Effect::Reads {
        Some("it does more than read, and the server runs with --read-only")
    } else {
        None
    }
}
