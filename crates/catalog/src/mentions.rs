//! Tools that `cubby.toml` names. A slip of the pen there must not switch a safeguard off unseen.

use std::collections::BTreeSet;

use cubby_config::{Cache, Callers, PluginConfig};
use cubby_model::{Effect, PluginName, Tool};

use super::served::prefixed;

/// What a plugin's table says of each of its tools.
pub struct ToolRules<'a> {
    name: &'a PluginName,
    config: &'a PluginConfig,
    tools: &'a [Tool],
    /// Whether `approve` has an entry that names no tool.
    gates_all: bool,
}

impl<'a> ToolRules<'a> {
    pub fn new(name: &'a PluginName, config: &'a PluginConfig, tools: &'a [Tool]) -> Self {
        let mut rules = Self {
            name,
            config,
            tools,
            gates_all: false,
        };
        rules.gates_all = !rules.unknown(&config.approve.tools).is_empty();
        rules
    }

    pub fn needs_approval(&self, tool: &Tool) -> bool {
        self.gates_all || self.singles_out(tool)
    }

    /// Whether `approve` covers the tool even when every entry is right.
    pub fn singles_out(&self, tool: &Tool) -> bool {
        let approve = &self.config.approve;
        (approve.writes && tool.effect != Effect::Reads) || self.names(&approve.tools, tool)
    }

    pub fn disables(&self, tool: &Tool) -> bool {
        self.names(&self.config.disable, tool)
    }

    /// Adds a warning for each entry that names no tool.
    pub(super) fn warn(&self, warnings: &mut Vec<String>) {
        let (name, config, tools) = (self.name, self.config, self.tools);
        let mut warn = |key: &str, entry: &String, effect: &str| {
            warnings.push(format!(
                "plugins.{name}.{key} names {entry:?}, which is no tool of {name}, so {effect}."
            ));
        };
        for entry in self.unknown(&config.approve.tools) {
            warn("approve", entry, "all of its tools need approval");
        }
        for entry in self.unknown(&config.disable) {
            warn("disable", entry, "that disables nothing");
        }
        let is_no_own_name = |entry: &&String| !tools.iter().any(|tool| tool.label.name == **entry);
        for entry in config.tools.keys().filter(is_no_own_name) {
            let effect = if config.access.tools.contains_key(entry) {
                "its `callers` hold for all of its tools"
            } else {
                "that limits nothing"
            };
            warn("tools", entry, effect);
        }
        for entry in config.reads.iter().filter(is_no_own_name) {
            warn("reads", entry, "that changes nothing");
        }
        for entry in config.describe.keys().filter(is_no_own_name) {
            warn("describe", entry, "that describes nothing");
        }
        if let Some(Cache::Tools(lifetimes)) = &config.cache {
            for entry in lifetimes.keys().filter(is_no_own_name) {
                warn("cache", entry, "that caches nothing");
            }
        }
    }

    /// Whether `entries` has the tool, by the plugin's own name for it or as it is served.
    fn names(&self, entries: &BTreeSet<String>, tool: &Tool) -> bool {
        !entries.is_empty() && self.spellings(tool).iter().any(|it| entries.contains(it))
    }

    fn unknown(&self, entries: &'a BTreeSet<String>) -> Vec<&'a String> {
        let is_known = |entry| {
            self.tools
                .iter()
                .any(|it| self.spellings(it).contains(entry))
        };
        entries.iter().filter(|entry| !is_known(entry)).collect()
    }

    fn spellings(&self, tool: &Tool) -> [String; 2] {
        let own = &tool.label.name;
        [prefixed(self.name, self.config, own), own.clone()]
    }
}

/// The lists of `callers` that hold for `tool`. One under a name that no tool has holds for all.
pub(super) fn callers(config: &PluginConfig, tools: &[Tool], tool: &Tool) -> Vec<Callers> {
    let access = &config.access;
    let holds = |name: &String| {
        *name == tool.label.name || !tools.iter().any(|other| other.label.name == *name)
    };
    let own = access.tools.iter().filter(|(name, _)| holds(name));
    let lists = access.plugin.iter().chain(own.map(|(_, list)| list));
    lists.cloned().collect()
}
