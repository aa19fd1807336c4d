//! The reference servers for which cubby has a bundled plugin, with their options as grants.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cubby_config::{Grant, PathGrant};
use jiff::tz::TimeZone;

use super::Destination;
use super::runner::{Invocation, split_option, unknown_option};
use crate::cli::import::entry::{Lookup, WORKSPACE};
use crate::cli::import::memory;

const MEMORY_PACKAGE: &str = "@modelcontextprotocol/server-memory";

/// None for any other server.
pub fn of(run: &Invocation, lookup: Lookup<'_>) -> Option<anyhow::Result<Destination>> {
    if run.is("npm:@modelcontextprotocol/server-filesystem") {
        Some(filesystem(run))
    } else if run.is(&format!("npm:{MEMORY_PACKAGE}")) {
        Some(memory(run, lookup))
    } else if run.is("pypi:mcp-server-fetch") {
        Some(fetch(run))
    } else if run.is("pypi:mcp-server-time") {
        Some(time(run))
    } else {
        None
    }
}

fn bundled(name: &str) -> Destination {
    Destination {
        source: name.to_owned(),
        ..Destination::default()
    }
}

fn filesystem(run: &Invocation) -> anyhow::Result<Destination> {
    let mut destination = bundled("filesystem");
    // With no folder, the original takes the client's roots.
    let default = run.args.is_empty().then(|| WORKSPACE.to_owned());
    for folder in run.args.iter().chain(&default) {
        if folder.starts_with('-') {
            return Err(unknown_option("the server", split_option(folder).0));
        }
        let is_in_workspace = run.folder.is_none() && !folder.starts_with(['/', '~', '$']);
        let path = match is_in_workspace {
            true => format!("{WORKSPACE}/{folder}"),
            false => folder.clone(),
        };
        let grant = PathGrant::parse(&path, run.folder.as_deref().unwrap_or("/".as_ref()));
        let grant = grant.context("one of its folders can't be granted")?;
        destination.grants.push(Grant::Write(grant));
    }
    Ok(destination)
}

fn fetch(run: &Invocation) -> anyhow::Result<Destination> {
    let mut destination = bundled("fetch");
    destination.grants.push(Grant::Net("*".parse()?));
    let mut args = run.args.iter();
    while let Some(arg) = args.next() {
        let (name, value) = match split_option(arg) {
            ("--ignore-robots-txt", _) => ("IGNORE_ROBOTS_TXT", Some("true".to_owned())),
            ("--user-agent", inline) => ("USER_AGENT", inline.or_else(|| args.next().cloned())),
            (option, _) => return Err(unknown_option("the server", option)),
        };
        destination.env.extend(value.map(|it| (name.into(), it)));
    }
    Ok(destination)
}

fn time(run: &Invocation) -> anyhow::Result<Destination> {
    let system = || Some(TimeZone::try_system().ok()?.iana_name()?.to_owned());
    let mut zone = run.env.get("TZ").cloned().or_else(system);
    let mut args = run.args.iter();
    while let Some(arg) = args.next() {
        match split_option(arg) {
            ("--local-timezone", inline) => zone = inline.or_else(|| args.next().cloned()),
            (option, _) => return Err(unknown_option("the server", option)),
        }
    }
    let mut destination = bundled("time");
    destination.env.extend(zone.map(|it| ("TZ".into(), it)));
    Ok(destination)
}

fn memory(run: &Invocation, lookup: Lookup<'_>) -> anyhow::Result<Destination> {
    let setting = run.env.get("MEMORY_FILE_PATH").filter(|it| !it.is_empty());
    ensure!(
        !setting.is_some_and(|it| it.contains(WORKSPACE)),
        "it keeps a graph in each project, and a plugin has one graph"
    );
    let memory_file = match setting {
        Some(file) if Path::new(file).is_absolute() => Some(file.into()),
        Some(file) => beside_its_script(file, lookup),
        None => ["memory.jsonl", "memory.json"]
            .iter()
            .find_map(|file| beside_its_script(file, lookup)),
    };
    Ok(Destination {
        memory_file,
        ..bundled(memory::SOURCE)
    })
}

/// The original takes a relative path from its own script, of which `npx` may have several copies.
fn beside_its_script(file: &str, lookup: Lookup<'_>) -> Option<PathBuf> {
    let copies = fs::read_dir(Path::new(&lookup("HOME")?).join(".npm/_npx")).ok()?;
    let script_folder = format!("node_modules/{MEMORY_PACKAGE}/dist");
    let files = copies
        .flatten()
        .map(|copy| copy.path().join(&script_folder).join(file));
    let dated = files.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it)));
    dated.max().map(|(_, newest)| newest)
}
