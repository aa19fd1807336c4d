//! Tools that `cubby.toml` names. A slip of the pen there must not switch a safeguard off unseen.

use std::collections::BTreeSet;

use super::Plugin;
use super::served::served_name;
use crate::config::{Cache, Callers};
use crate::model::{Effect, Tool};

/// Whether `entries` has the tool, by the plugin's own name for it or as it is served.
pub(super) fn names(entries: &BTreeSet<String>, plugin: &Plugin, tool: &Tool) -> bool {
    !entries.is_empty() && spellings(plugin, tool).any(|name| entries.contains(&name))
}

/// Which of the plugin's tools wait for a person. Adds a warning for each entry that names none.
pub(super) fn approval_rule<'a>(
    plugin: &'a Plugin,
    warnings: &mut Vec<String>,
) -> impl Fn(&Tool) -> bool + use<'a> {
    let (config, tools) = (&plugin.config, &plugin.listing.tools);
    let mut warn = |key: &str, entry: &String, effect: &str| {
        let name = &plugin.name;
        warnings.push(format!(
            "plugins.{name}.{key} names {entry:?}, which is no tool of {name}, so {effect}."
        ));
    };
    let is_unknown = |entry: &&String| {
        !tools
            .iter()
            .flat_map(|tool| spellings(plugin, tool))
            .any(|name| name == **entry)
    };
    let mut gates_all = false;
    for entry in config.approve.tools.iter().filter(is_unknown) {
        warn("approve", entry, "all of its tools need approval");
        gates_all = true;
    }
    for entry in config.disable.iter().filter(is_unknown) {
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
    for entry in config.describe.keys().filter(is_no_own_name) {
        warn("describe", entry, "that describes nothing");
    }
    if let Some(Cache::Tools(lifetimes)) = &config.cache {
        for entry in lifetimes.keys().filter(is_no_own_name) {
            warn("cache", entry, "that caches nothing");
        }
    }
    move |tool| {
        gates_all
            || (config.approve.writes && tool.effect != Effect::Reads)
            || names(&config.approve.tools, plugin, tool)
    }
}

/// The lists of `callers` that hold for `tool`. One under a name that no tool has holds for all.
pub(super) fn callers(plugin: &Plugin, tool: &Tool) -> Vec<Callers> {
    let (access, tools) = (&plugin.config.access, &plugin.listing.tools);
    let holds = |name: &String| {
        *name == tool.label.name || !tools.iter().any(|other| other.label.name == *name)
    };
    let own = access.tools.iter().filter(|(name, _)| holds(name));
    let lists = access.plugin.iter().chain(own.map(|(_, list)| list));
    lists.cloned().collect()
}

fn spellings(plugin: &Plugin, tool: &Tool) -> impl Iterator<Item = String> {
    let own = &tool.label.name;
    served_name(plugin, "tool", own)
        .into_iter()
        .chain([own.clone()])
}
