//! Taking entries out of the clients' files, once cubby serves their tools in those clients.

use anyhow::{Context, ensure};
use cubby_config::{Config, Secrets};
use heck::ToKebabCase;
use itertools::Itertools;

use super::Failures;
use super::entry::{Entry, Location};
use super::plan::Move;
use super::record::{MadeConnection, MovedEntry, PluginId, Record};
use crate::cli::draft::TakenNames;
use crate::cli::output;
use crate::cli::report::counted;
use crate::cli::setup::{self, Client, Connection, Settings};

pub(super) fn run(
    moves: &[Move],
    record: &mut Record,
    failures: &mut Failures,
) -> anyhow::Result<()> {
    let all = moves
        .iter()
        .flat_map(|step| step.entries.iter().map(|it| (it, &step.plugin)));
    let all = Vec::from_iter(all);
    let mut moved = 0;
    for client in all.iter().map(|(entry, _)| entry.location.client).unique() {
        let own = Vec::from_iter(
            all.iter()
                .copied()
                .filter(|(it, _)| it.location.client == client),
        );
        let what = format!("the servers in {client} stay where they are");
        if failures.note(connect(client, &own, record), what).is_none() {
            continue;
        }
        for (entry, plugin) in own {
            let what = format!("{} stays where it is", entry.location);
            moved += failures
                .note(take_out(entry, plugin, record), what)
                .map_or(0, |()| 1);
        }
    }
    if moved > 0 {
        let moved = counted(moved, "server");
        output::print(format_args!(
            "Moved {moved}. To go back, run: cubby import --undo"
        ))?;
    }
    Ok(())
}

/// Has the client start cubby with these entries' plugins.
fn connect(
    client: Client,
    entries: &[(&Entry, &PluginId)],
    record: &mut Record,
) -> anyhow::Result<()> {
    let mut connections = vec![Connection::of_user(client)?];
    // An entry in the project's file takes the place of the user's.
    if let Ok(project) = Connection::of_project(client) {
        let has_own = entries.iter().any(|(entry, _)| !entry.is_trusted);
        if has_own
            && (cubby_protocol::hides_project(&client.to_string()) || project.entry()?.is_some())
        {
            connections.push(project);
        }
    }
    for connection in connections {
        let is_new = connection.entry()?.is_none();
        let plugins = entries.iter().map(|(_, plugin)| plugin.name.clone());
        let only = connection.only()?;
        let only = only.map(|listed| listed.into_iter().chain(plugins).unique().collect());
        connection.set_up(only, record.home())?;
        if let Some(entry) = connection.entry()?.filter(|_| is_new) {
            let location = Location {
                client,
                file: connection.file,
                list: vec![client.servers_key().to_owned()],
                name: setup::NAME.to_owned(),
            };
            record.update(|it| {
                it.connections.retain(|old| old.location != location);
                it.connections.push(MadeConnection { location, entry });
            })?;
        }
    }
    Ok(())
}

/// The entry is in the record before it leaves the file, so at every moment one of them has it.
fn take_out(entry: &Entry, plugin: &PluginId, record: &mut Record) -> anyhow::Result<()> {
    let (location, home) = (&entry.location, record.home().clone());
    // Read anew, as the client may have written it while the plugins were converted.
    let mut settings = Settings::read(&location.file)?;
    let cutting = settings.cut(&location.list(), &location.name)?;
    ensure!(
        cutting.value == entry.value,
        "it was changed meanwhile: try again"
    );

    // A run that was stopped may have come this far.
    let mut earlier = record.contents.entries.clone();
    earlier.retain(|it| it.location == *location);
    earlier.retain(|it| record.cutting(it).is_ok_and(|it| it.value == entry.value));

    let name = location
        .name
        .to_kebab_case()
        .replace(|c: char| !c.is_ascii(), "");
    let secret = TakenNames::read(&Config::load(&home)?, &home)?
        .claim(&format!("import-{}-{name:.64}", location.client))?;
    let stored = Secrets::of(&home).set(&secret, &serde_json::to_string(&cutting)?);
    stored.with_context(|| format!("can't store the secret {secret}"))?;
    let (location, plugin) = (location.clone(), plugin.clone());
    record.update(|it| {
        it.entries.push(MovedEntry {
            location,
            plugin,
            secret,
        })
    })?;
    earlier.iter().try_for_each(|it| record.forget(it))?;
    settings.save().map(drop)
}
