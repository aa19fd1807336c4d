//! `cubby inspect`: what one plugin offers, asks for and holds.

use std::sync::Arc;

use anyhow::bail;
use cubby_catalog::{Catalog, Snapshot, prefixed};
use cubby_config::{Home, SecretName, Secrets};
use cubby_model::PluginName;
use cubby_model::text::shorten;
use itertools::Itertools;
use serde::Serialize;

use super::installed;
use super::output::{self, Format};
use super::report::{self, FailureReport, GrantReport, NeedReport, Report, ToolReport};

#[derive(clap::Args)]
pub struct Args {
    plugin: PluginName,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Inspection<'a> {
    #[serde(flatten)]
    plugin: Report<'a>,
    conflicts: Vec<&'a String>,
    warnings: Vec<String>,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let name = self.plugin;
        installed::require(&home, &name)?;
        let catalog = installed::open(home.clone())?;
        installed::require_enabled(&catalog.snapshot().config, &name)?;
        let snapshot = load_with_conflicts(&catalog, &name).await;
        let Some(plugin) = snapshot.plugins.get(&name) else {
            let mut failures = snapshot
                .failures
                .iter()
                .map(FailureReport::new)
                .collect_vec();
            failures.retain(|failure| failure.name == Some(&name));
            bail!(
                "{}",
                failures.iter().map(FailureReport::sentence).join("\n")
            );
        };
        let is_about_it = |conflict: &&String| {
            let mut words =
                conflict.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
            words.any(|word| word == name.as_str())
        };
        let inspection = Inspection {
            plugin: Report::new(plugin, &snapshot),
            conflicts: snapshot.conflicts.iter().filter(is_about_it).collect(),
            warnings: Vec::from_iter(installed::exposure(&home, &snapshot.config)),
        };
        if self.format.json {
            output::json(&inspection)?;
        } else {
            output::print(inspection.text(&Secrets::of(&home).names()?))?;
            inspection.warnings.iter().for_each(output::warn);
        }
        Ok(())
    }
}

/// Loads a plugin, and all that could be in conflict with it.
async fn load_with_conflicts(catalog: &Arc<Catalog>, name: &PluginName) -> Arc<Snapshot> {
    let prefix = prefixed(name, &catalog.snapshot().config.plugin(name), "");
    let snapshot = installed::load_claimants(catalog, &prefix).await;
    match snapshot.plugins.get(name) {
        // A template has no prefix, so any plugin can claim it.
        Some(plugin) if !plugin.listing.templates.is_empty() => installed::load(catalog).await,
        _ => snapshot,
    }
}

impl Inspection<'_> {
    fn text(&self, stored: &[SecretName]) -> String {
        let plugin = &self.plugin;
        let facts = [
            ("about", summary(plugin.description)),
            ("file", plugin.file.to_string()),
            ("source", plugin.source.unwrap_or_default().to_owned()),
            ("args", report::quoted(&plugin.args).unwrap_or_default()),
            ("digest", plugin.digest.to_owned()),
        ];
        let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        let facts = facts.map(|(key, fact)| [key.to_owned(), fact]);
        let prompts = plugin.prompts.iter().map(|prompt| {
            let signature = format!("{}({})", prompt.name, output::list(&prompt.arguments));
            [signature, summary(prompt.description)]
        });
        let templates = plugin.templates.iter();
        let templates = templates.map(|it| [it.uri.to_owned(), summary(it.description)]);
        let grants = plugin.grants.iter().map(|grant| grant_row(grant, stored));
        let grants = grants.pad_using(1, |_| ["nothing", "", ""].map(String::from));
        let commands = plugin.needs.iter().filter_map(|need| need.allow.as_ref());
        let problems = plugin.unserved.iter().chain(self.conflicts.iter().copied());
        let title = format!("{} {}", plugin.name, plugin.version);
        let sections = [
            output::section(title.trim_end(), facts),
            output::section("Tools", plugin.tools.iter().map(tool_row)),
            output::items("Disabled tools", &plugin.disabled),
            output::section("Prompts", prompts),
            output::section("Resource templates", templates),
            output::section("Asks to", plugin.needs.iter().map(NeedReport::row)),
            output::section("Holds", grants),
            output::items("Hidden from it", plugin.hide),
            output::items("To grant the rest", commands),
            output::items("Problems", problems),
        ];
        sections.into_iter().flatten().join("\n\n")
    }
}

fn tool_row(tool: &ToolReport<'_>) -> [String; 3] {
    let schema: serde_json::Value =
        serde_json::from_str(tool.input_schema.get()).unwrap_or_default();
    let required = schema["required"].as_array();
    let properties = schema["properties"].as_object().into_iter().flatten();
    let arguments = properties.map(|(name, _)| match required {
        Some(required) if required.iter().any(|it| it == name) => name.clone(),
        _ => format!("{name}?"),
    });
    let signature = format!("{}({})", tool.name, output::list(arguments));
    let effect = match tool.needs_approval {
        true => format!("{}, once approved", tool.effect),
        false => tool.effect.to_string(),
    };
    [signature, effect, summary(tool.description)]
}

fn grant_row(grant: &GrantReport, stored: &[SecretName]) -> [String; 3] {
    let secrets = grant
        .secrets
        .iter()
        .map(|name| match stored.contains(name) {
            true => format!("secret {name}"),
            false => format!("secret {name} (NOT SET)"),
        });
    [grant.key, &grant.subject, &output::list(secrets)].map(String::from)
}

/// The start of a description. `--json` has all of it.
fn summary(description: &str) -> String {
    const MAX_BYTES: usize = 100;
    shorten(&description.split_whitespace().join(" "), MAX_BYTES).into_owned()
}
