//! Finds cubby's entries in the clients' settings, and tries each.

use std::fs;

use anyhow::ensure;
use clap::ValueEnum;
use cubby_config::{Config, Home};
use serde_json::Value;

use super::finding::Finding;
use super::launch::Launch;
use super::{probe, tool_limit};
use crate::cli::setup::{self, Client, Place, Settings};
use crate::cli::{output, progress, report};

const MAX_PROJECT_ENTRIES: usize = 16;

pub async fn examine(home: &Home, config: &Config) -> anyhow::Result<Vec<Finding>> {
    let _spinner = progress::spinner("Starting servers".to_owned());
    let mut findings = Vec::new();
    for place in Place::all()? {
        match entries(&place) {
            Ok(entries) => {
                for entry in entries {
                    findings.extend(one(&place, entry, home, config).await);
                }
            }
            Err(error) => findings.push(
                Finding::problem(&place.subject(), error.root_cause())
                    .fix("mend the file in an editor"),
            ),
        }
    }
    if findings.is_empty() {
        let clients = output::list(Client::value_variants());
        let fix = format!("run `cubby setup` with one of {clients}");
        let none = Finding::warning("clients", "none has an entry for cubby");
        findings.push(none.fix(fix));
    }
    Ok(findings)
}

/// cubby's own.
fn entries(place: &Place) -> anyhow::Result<Vec<Value>> {
    place.check_size()?;
    // What is wrong with other files is no concern of cubby's.
    if memchr::memmem::find(&fs::read(&place.file)?, setup::NAME.as_bytes()).is_none() {
        return Ok(Vec::new());
    }
    let settings = Settings::read(&place.file)?;
    let (servers, folder) = (place.client.servers_key(), place.folder.to_string_lossy());
    // Claude Code also keeps the user's own servers for each project.
    let lists = [&[servers][..], &["projects", &folder, servers]];
    let lists = lists.into_iter().filter_map(|path| settings.get(path));
    let entries = lists.flat_map(|list| list.as_object().cloned().unwrap_or_default());
    let entries = entries.map(|(name, entry)| (name, place.client.usual_form(entry)));
    let is_ours = |(name, entry): &(String, Value)| setup::is_own_entry(name, entry);
    let entries: Vec<_> = entries.filter(is_ours).map(|(_, entry)| entry).collect();
    ensure!(
        place.is_trusted || entries.len() <= MAX_PROJECT_ENTRIES,
        "it has more than {MAX_PROJECT_ENTRIES} entries for cubby, so none was tried"
    );
    Ok(entries)
}

async fn one(place: &Place, entry: Value, home: &Home, config: &Config) -> Vec<Finding> {
    let subject = &place.subject();
    let launch = match Launch::new(entry, place, home) {
        Ok(launch) => launch,
        Err(finding) => return vec![finding],
    };
    let answer = match probe::list_tools(launch.command()).await {
        Ok(answer) => answer,
        Err(error) => {
            let failed = Finding::problem(subject, format_args!("{error:#}"));
            return vec![failed.fix(format_args!("mend what it names, or {}", place.remedy()))];
        }
    };
    let warning = |message: &str| Finding::warning(subject, message);
    let tools = report::offers(answer.tools, 0, false);
    let starts = Finding::ok(subject, format_args!("starts, and lists {tools}"));
    let mut findings = vec![starts];
    findings.extend(answer.warnings.iter().map(|line| warning(line)));
    findings.extend(tool_limit::examine(place, answer.all_tools));

    findings.extend(launch.warnings(place, home));
    if answer.version != env!("CARGO_PKG_VERSION") {
        let why = format!("it starts another version, {}", answer.version);
        findings.push(warning(&why).fix(place.remedy()));
    }
    if launch.serves(home) {
        for name in config.variables().into_iter().filter(|it| !launch.sets(it)) {
            let message =
                format!("cubby.toml uses ${{env:{name}}}, which the client may not pass on");
            let fix = format_args!("add {name} to the entry's `env`, or use `cubby secret set`");
            findings.push(warning(&message).fix(fix));
        }
    }
    findings
}
