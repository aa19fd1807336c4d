//! `cubby inspect`: what one plugin offers, asks for and holds.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::bail;
use cubby_catalog::{Catalog, Snapshot, prefixed};
use cubby_config::{Home, SecretName, Secrets};
use cubby_model::text::shorten;
use cubby_model::{Effect, PluginName};
use serde::Serialize;

use super::installed;
use super::output::{self, Format};
use super::report::{FailureReport, GrantReport, NeedReport, Report, ToolReport};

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
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let name = self.plugin;
        installed::require(&home, &name)?;
        let catalog = installed::open(home.clone())?;
        let snapshot = with_rivals(&catalog, &name).await;
        let Some(plugin) = snapshot.plugins.get(&name) else {
            let failures = snapshot
                .failures
                .iter()
                .filter(|failure| failure.name.as_ref() == Some(&name));
            let failures: Vec<_> = failures
                .map(|failure| FailureReport::new(failure).sentence())
                .collect();
            bail!("{}", failures.join("\n"));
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
        Ok(ExitCode::SUCCESS)
    }
}

/// Loads a plugin, and all that could be in conflict with it.
async fn with_rivals(catalog: &Arc<Catalog>, name: &PluginName) -> Arc<Snapshot> {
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
            ("digest", plugin.digest.to_owned()),
        ];
        let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        let prompts = plugin.prompts.iter().map(|prompt| {
            let arguments = output::list(&prompt.arguments);
            [
                format!("{}({arguments})", prompt.name),
                summary(prompt.description),
            ]
        });
        let templates = plugin.templates.iter();
        let grants = plugin.grants.iter().map(|grant| grant_row(grant, stored));
        let nothing = plugin
            .grants
            .is_empty()
            .then(|| ["nothing", "", ""].map(String::from));
        let problems = plugin.unserved.iter().chain(self.conflicts.iter().copied());
        let title = format!("{} {}", plugin.name, plugin.version);
        [
            output::section(
                title.trim_end(),
                facts.map(|(key, fact)| [key.to_owned(), fact]),
            ),
            output::section("Tools", plugin.tools.iter().map(tool_row)),
            output::section(
                "Disabled tools",
                plugin.disabled.iter().map(|name| [name.to_string()]),
            ),
            output::section("Prompts", prompts),
            output::section(
                "Resource templates",
                templates.map(|t| [t.uri.to_owned(), summary(t.description)]),
            ),
            output::section("Asks to", plugin.needs.iter().map(NeedReport::row)),
            output::section("Holds", grants.chain(nothing)),
            output::section(
                "Hidden from it",
                plugin.hide.iter().map(|glob| [glob.clone()]),
            ),
            output::section(
                "To grant the rest",
                plugin
                    .needs
                    .iter()
                    .filter_map(|need| Some([need.allow.clone()?])),
            ),
            output::section("Problems", problems.map(|problem| [problem.clone()])),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
    }
}

fn tool_row(tool: &ToolReport<'_>) -> [String; 3] {
    let schema: serde_json::Value =
        serde_json::from_str(tool.input_schema.get()).unwrap_or_default();
    let required = schema["required"]
        .as_array()
        .map(Vec::as_slice)
        .unwrap_or_default();
    let arguments = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| {
            let mark = if required.iter().any(|required| required == name) {
                ""
            } else {
                "?"
            };
            format!("{name}{mark}")
        });
    let effect = match tool.effect {
        Effect::Reads => "reads",
        Effect::Adds => "adds",
        Effect::Overwrites => "overwrites",
    };
    let approval = if tool.needs_approval {
        ", once approved"
    } else {
        ""
    };
    [
        format!("{}({})", tool.name, output::list(arguments)),
        format!("{effect}{approval}"),
        summary(tool.description),
    ]
}

fn grant_row(grant: &GrantReport, stored: &[SecretName]) -> [String; 3] {
    let secrets = grant.secrets.iter().map(|name| {
        let state = if stored.contains(name) {
            ""
        } else {
            " (NOT SET)"
        };
        format!("secret {name}{state}")
    });
    [
        grant.key.to_owned(),
        grant.subject.clone(),
        output::list(secrets),
    ]
}

/// The start of a description. `--json` has all of it.
fn summary(description: &str) -> String {
    const MAX_BYTES: usize = 100;
    let words = description.split_whitespace().collect::<Vec<_>>().join(" ");
    shorten(&words, MAX_BYTES).into_owned()
}
