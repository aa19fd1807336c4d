//! Restrictions name tools, and a new version chooses its tools' names and effects. So that it
//! can't step around them, an update extends them to whatever the person has not seen.

use std::collections::HashMap;

use cubby_catalog::ToolRules;
use cubby_config::{Approve, PluginConfig};
use cubby_model::{Effect, Listing, PluginName, Tool};
use cubby_sharing::previous::Restrictions;

/// With no `old` version to compare with, any tool may be new.
pub fn needed(
    name: &PluginName,
    config: &PluginConfig,
    old: Option<&Listing>,
    new: &Listing,
) -> Restrictions {
    let old_tools = old.map_or(&[][..], |old| &old.tools);
    let known: HashMap<_, _> = old_tools.iter().map(|it| (&it.label.name, it)).collect();
    let before = ToolRules::new(name, config, old_tools);
    let after = ToolRules::new(name, config, &new.tools);
    // A tool that was switched off or limited could be back under another name.
    let holds_some_back = !(config.disable.is_empty() && config.tools.is_empty());
    let has_approvals = config.approve != Approve::default();

    let mut guards = Restrictions::default();
    for tool in new.tools.iter().filter(|tool| !after.disables(tool)) {
        let own_name = &tool.label.name;
        let is_open = !after.singles_out(tool);
        let (disable, approve) = match known.get(own_name) {
            Some(old) if before.singles_out(old) => (false, is_open),
            Some(old) if before.needs_approval(old) => (false, !after.needs_approval(tool)),
            Some(old) => (false, has_approvals && is_open && starts_writing(old, tool)),
            None if holds_some_back && old.is_some() => (true, false),
            None => (false, (has_approvals || holds_some_back) && is_open),
        };
        // In `approve`, that word does not name a tool.
        if disable || (approve && own_name == Approve::WRITES) {
            guards.disable.insert(own_name.clone());
        } else if approve {
            guards.approve.insert(own_name.clone());
        }
    }
    guards
}

fn starts_writing(old: &Tool, new: &Tool) -> bool {
    old.effect == Effect::Reads && new.effect != Effect::Reads
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubby_config::{Config, Home};
    use cubby_model::{Label, TaskSupport};

    /// A name that ends with `!` is that of a tool that writes.
    fn listing(names: &str) -> Listing {
        let tool = |name: &str| Tool {
            label: Label {
                name: name.trim_end_matches('!').to_owned(),
                ..Label::default()
            },
            effect: [Effect::Reads, Effect::Overwrites][usize::from(name.ends_with('!'))],
            input_schema: serde_json::from_str("{}").unwrap(),
            output_schema: None,
            task: TaskSupport::Never,
        };
        Listing {
            tools: names.split(' ').map(tool).collect(),
            ..Listing::default()
        }
    }

    #[test]
    fn no_tool_steps_around_a_restriction() {
        for (table, old, new, approve, disable) in [
            ("", "get", "get! put!", "", ""),
            ("approve = 'writes'", "get put!", "get put! cut!", "", ""),
            ("approve = 'writes'", "put!", "put", "put", ""),
            ("approve = 'writes'", "put!", "post", "post", ""),
            ("approve = 'writes'", "put!", "writes", "", "writes"),
            (
                "approve = ['n_put']",
                "get put!",
                "get! put! cut!",
                "cut get",
                "",
            ),
            ("approve = ['put']", "get put!", "get post!", "post", ""),
            // Until now the entry named no tool, and so gated them all.
            ("approve = ['put']", "get", "get put!", "get", ""),
            ("disable = ['cut']", "get cut!", "get wipe!", "", "wipe"),
            ("tools.get.calls = 1", "get", "find", "", "find"),
        ] {
            let text = format!("[plugins.n]\n{table}");
            let config = Config::parse(&text, &Home::at("/home".as_ref())).unwrap();
            let name = "n".parse().unwrap();
            let guards = needed(
                &name,
                &config.plugin(&name),
                Some(&listing(old)),
                &listing(new),
            );
            let added = [guards.approve, guards.disable].map(|it| Vec::from_iter(it).join(" "));
            assert_eq!(added, [approve, disable], "{table}: {old} to {new}");
        }
    }
}
