//! `cubby disable` and `cubby enable`: a plugin, or some of its tools.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::anyhow;
use cubby_catalog::{Plugin, prefixed};
use cubby_config::{Home, nearest};
use cubby_model::PluginName;

use super::failure::Hint;
use super::{installed, output, set};

#[derive(clap::Args)]
pub struct Args {
    plugin: PluginName,
    /// By the plugin's own names, or as they are served. With none, the whole plugin
    #[arg(value_name = "TOOL")]
    tools: Vec<String>,
}

impl Args {
    pub async fn disable(self, home: Home) -> anyhow::Result<()> {
        let name = &self.plugin;
        if self.tools.is_empty() {
            let done = format!("{name} is disabled. It keeps its grants and its state.");
            return set::change(
                &home,
                name,
                &done,
                |edit| Ok(edit.set_enabled(name, false)?),
            );
        }
        let plugin = load(&home, name).await?;
        let own_name = |tool| own_name(plugin.as_deref(), tool);
        let mut tools: BTreeSet<_> = self.tools.iter().map(own_name).collect::<Result<_, _>>()?;
        let done = format!("{name} does not serve {}.", output::list(&tools));
        set::change(&home, name, &done, |edit| {
            let table = edit.config().plugin(name);
            tools.retain(|tool| !table.disable.contains(tool));
            Ok(edit.extend_list(name, "disable", &tools)?)
        })
    }

    pub async fn enable(self, home: Home) -> anyhow::Result<()> {
        let name = &self.plugin;
        if self.tools.is_empty() {
            let done = format!("{name} is enabled.");
            set::change(&home, name, &done, |edit| Ok(edit.set_enabled(name, true)?))?;
            // So that a server's next start has nothing to compile.
            return load(&home, name).await.map(drop);
        }
        let done = format!("Enabled {} of {name}.", output::list(&self.tools));
        set::change(&home, name, &done, |edit| {
            let table = edit.config().plugin(name);
            let served = |tool: &str| prefixed(name, &table, tool);
            let mut entries = BTreeSet::new();
            for tool in &self.tools {
                let names_it =
                    |it: &&String| *it == tool || **it == served(tool) || served(it) == *tool;
                let found = Vec::from_iter(table.disable.iter().filter(names_it).cloned());
                if found.is_empty() {
                    return Err(anyhow!("{name} has no disabled tool {tool}"))
                        .hint(format_args!("`cubby inspect {name}` shows those that are"));
                }
                entries.extend(found);
            }
            if table.is_disabled {
                output::note(format_args!(
                    "All of {name} stays disabled until you run: cubby enable {name}"
                ));
            }
            Ok(edit.trim_list(name, "disable", &entries)?)
        })
    }
}

/// None if it is disabled, or does not load.
async fn load(home: &Home, name: &PluginName) -> anyhow::Result<Option<Arc<Plugin>>> {
    Ok(installed::load_one(&installed::open(home.clone())?, name).await)
}

/// A name that can't be checked is taken as it is: `cubby list` warns later if it is no tool's.
fn own_name(plugin: Option<&Plugin>, tool: &String) -> anyhow::Result<String> {
    let Some(plugin) = plugin else {
        return Ok(tool.clone());
    };
    let names = plugin.listing.tools.iter().map(|it| &*it.label.name);
    let is_served_so = |own: &&str| prefixed(&plugin.name, &plugin.config, own) == *tool;
    let exact = names.clone().find(|own| own == tool);
    if let Some(own) = exact.or_else(|| names.clone().find(is_served_so)) {
        return Ok(own.to_owned());
    }
    let hint = match nearest(tool, names) {
        Some(own) => format!("did you mean {own}?"),
        None => format!("`cubby inspect {}` shows its tools", plugin.name),
    };
    Err(anyhow!("{} has no tool {tool}", plugin.name)).hint(hint)
}
