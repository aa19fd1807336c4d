//! `cubby list`: what is installed, and what is wrong with it.

use bytesize::ByteSize;
use cubby_catalog::Snapshot;
use cubby_config::{Home, Project, RemoteUrl};
use cubby_model::PluginName;
use serde::Serialize;

use super::output::{self, Format};
use super::remote::ChangeReport;
use super::report::{self, FailureReport, NeedReport, Report};
use super::{installed, project};

#[derive(Serialize)]
pub struct Overview<'a> {
    plugins: Vec<Report<'a>>,
    disabled: Vec<&'a PluginName>,
    failures: Vec<FailureReport<'a>>,
    conflicts: &'a [String],
    warnings: Vec<String>,
}

pub async fn run(format: Format, home: Home) -> anyhow::Result<()> {
    let catalog = installed::open_with_project(home)?;
    let snapshot = installed::load(&catalog).await;
    let overview = Overview::new(catalog.home(), &snapshot);
    if format.json {
        output::json(&overview)?;
    } else {
        output::print(overview.text(catalog.home()))?;
        overview.warnings.iter().for_each(output::warn);
    }
    Ok(())
}

impl<'a> Overview<'a> {
    pub fn new(home: &Home, snapshot: &'a Snapshot) -> Self {
        let plugins = snapshot.plugins.values();
        Self {
            plugins: plugins
                .map(|plugin| Report::new(plugin, snapshot))
                .collect(),
            disabled: disabled(snapshot).collect(),
            failures: snapshot.failures.iter().map(FailureReport::new).collect(),
            conflicts: &snapshot.conflicts,
            warnings: warnings(home, snapshot),
        }
    }

    fn text(&self, home: &Home) -> String {
        let plugins = if self.plugins.is_empty() && self.disabled.is_empty() {
            let folder = home.plugins.display();
            format!("No plugins are served. Run `cubby add time`, or put a .wasm file in {folder}")
        } else {
            let heading = ["PLUGIN", "VERSION", "OFFERS", "DEFINITIONS", "HOLDS"];
            let disabled = self.disabled.iter();
            let disabled =
                disabled.map(|it| [it.as_str(), "", "disabled", "", ""].map(String::from));
            let rows = self.plugins.iter().map(row).chain(disabled);
            output::headed_table(heading, rows.chain(self.total()))
        };
        let problems: Vec<_> = (self.failures.iter().map(FailureReport::sentence))
            .chain(self.conflicts.iter().cloned())
            .chain(self.plugins.iter().flat_map(problems))
            .map(|problem| output::indented(&problem))
            .collect();
        format!("{plugins}\n\n{}", problems.join("\n"))
            .trim_end()
            .to_owned()
    }

    /// The last row, where there is something to add up.
    fn total(&self) -> Option<[String; 5]> {
        let tools = self.plugins.iter().map(|it| it.tools.len()).sum();
        let bytes = size(self.plugins.iter().map(|it| it.definition_bytes).sum());
        let tools = report::counted(tools, "tool");
        (self.plugins.len() > 1).then(|| ["(all)", "", &tools, &bytes, ""].map(String::from))
    }
}

pub fn disabled(snapshot: &Snapshot) -> impl Iterator<Item = &PluginName> {
    let tables = snapshot.config.plugins.iter();
    tables.filter_map(|(name, table)| table.is_disabled.then_some(name))
}

fn size(bytes: usize) -> String {
    ByteSize(bytes as u64).display().si().to_string()
}

fn row(plugin: &Report<'_>) -> [String; 5] {
    let grants = plugin.grants.iter();
    let grants = output::list(grants.map(|grant| format!("{} {}", grant.key, grant.subject)));
    let version = match plugin.source.filter(|_| plugin.package.is_some()) {
        Some(source) => format!("{} ({source})", plugin.version),
        None if plugin
            .source
            .is_some_and(|it| it.starts_with(RemoteUrl::PREFIX)) =>
        {
            "remote".to_owned()
        }
        None => plugin.version.clone(),
    };
    let whose = plugin.project.as_ref().map_or("", |_| " (project)");
    let (name, cost) = (
        format!("{}{whose}", plugin.name),
        size(plugin.definition_bytes),
    );
    [
        name,
        version,
        plugin.offers(),
        cost,
        report::or_nothing(grants),
    ]
}

fn problems(plugin: &Report<'_>) -> Vec<String> {
    let name = plugin.name;
    let lacks = plugin.needs.iter().any(NeedReport::is_missing);
    let lack =
        lacks.then(|| format!("it needs more than it is granted: see `cubby inspect {name}`"));
    let changes = plugin.changes.as_ref().map(ChangeReport::text);
    let problems = plugin.unserved.iter().chain(&lack).chain(&changes);
    problems
        .map(|problem| format!("{name}: {problem}"))
        .collect()
}

pub fn warnings(home: &Home, snapshot: &Snapshot) -> Vec<String> {
    let names = installed::names(home, snapshot);
    let tables = snapshot.config.plugins.iter();
    let leftovers = tables.filter(|(name, table)| !names.contains(*name) && !table.is_disabled);
    let leftovers = leftovers.map(|(name, table)| {
        let advice = match table.pin.digest {
            Some(_) => "`cubby sync` installs it.".to_owned(),
            None => format!(
                "A file dropped in under that name would get its grants: `cubby remove {name}` \
                 clears them."
            ),
        };
        let file = snapshot
            .project_home(name.as_str())
            .map_or("cubby.toml", |_| Project::FILE);
        format!("{file} has a table for {name}, which is not installed. {advice}")
    });
    let project = snapshot.project.iter().flat_map(|it| it.warnings.clone());
    project
        .chain(project::keys_in_the_open(snapshot))
        .chain(leftovers)
        .chain(installed::exposure_among(names.clone(), &snapshot.config))
        .collect()
}
