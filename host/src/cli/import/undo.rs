//! `cubby import --undo`: puts entries back, and takes away what was made for them.

use anyhow::ensure;
use cubby_config::{Config, ConfigEdit, Home, Secrets};
use cubby_model::PluginName;
use itertools::Itertools;

use super::record::{MadeConnection, MadePlugin, MovedEntry, PluginId, Record};
use super::{Failures, memory};
use crate::cli::ask::Consent;
use crate::cli::failure::Hint;
use crate::cli::setup::{self, Client, Connection, Settings};
use crate::cli::{output, remove, secret};

pub(super) async fn run(
    client: Option<Client>,
    consent: &Consent,
    record: &mut Record,
    failures: &mut Failures,
) -> anyhow::Result<()> {
    let is_chosen = |it: Client| client.is_none_or(|only| only == it);
    let all = record.contents.entries.iter().cloned();
    let (entries, others): (Vec<_>, Vec<_>) = all.partition(|it| is_chosen(it.location.client));
    let mut plugins = record.contents.plugins.clone();
    plugins.retain(|plugin| others.iter().all(|it| it.plugin != plugin.id));
    let mut connections = record.contents.connections.clone();
    connections.retain(|it| is_chosen(it.location.client));
    if entries.is_empty() && plugins.is_empty() && connections.is_empty() {
        return output::print("There is no import to undo.");
    }
    let row = |it: &MovedEntry| {
        [
            it.location.name.clone(),
            it.location.file.display().to_string(),
        ]
    };
    let names = plugins.iter().map(|it| &it.id.name);
    let sections = [
        output::section("These go back", entries.iter().map(row)),
        output::items(
            "These plugins are removed, unless you have changed them",
            names,
        ),
    ];
    sections.into_iter().flatten().try_for_each(output::print)?;
    let clients = Vec::from_iter(entries.iter().map(|it| it.location.client).unique());
    clients
        .iter()
        .copied()
        .try_for_each(setup::ensure_editable)?;
    ensure!(consent.confirm("Undo the import?")?, "nothing was changed");

    // In reverse, each entry finds its file as it left it.
    let mut restored = String::new();
    for entry in entries.iter().rev() {
        let what = format!("{} stays in cubby", entry.location);
        restored.extend(failures.note(put_back(entry, record).await, what));
    }
    let mut removed = Vec::new();
    for plugin in &plugins {
        if record
            .contents
            .entries
            .iter()
            .all(|it| it.plugin != plugin.id)
        {
            let what = format!("can't remove {}", plugin.id.name);
            removed.extend(
                failures
                    .note(take_away(plugin, &restored, record).await, what)
                    .flatten(),
            );
        }
    }
    for connection in &connections {
        let what = format!("can't take cubby out of {}", connection.location.client);
        failures.note(disconnect(connection, record), what);
    }
    clients
        .into_iter()
        .try_for_each(|it| unlist(it, &removed, record.home()))
}

/// Gives the entry as text.
async fn put_back(entry: &MovedEntry, record: &mut Record) -> anyhow::Result<String> {
    let (location, cutting) = (&entry.location, record.cutting(entry)?);
    save_graph(&entry.plugin, record).await?;
    let mut settings = Settings::read(&location.file)?;
    let pasted = settings.paste(&location.list(), &location.name, &cutting);
    pasted.hint(format_args!(
        "mend {}, and run this again",
        location.file.display()
    ))?;
    settings.save()?;
    record.forget(entry)?;
    output::print(output::one_line(&format!("Put back {location}")))?;
    Ok(cutting.value.to_string())
}

/// Does nothing unless the plugin is a `memory` that an import made.
async fn save_graph(id: &PluginId, record: &mut Record) -> anyhow::Result<()> {
    // An entry can go back even if its project's plugins can't be reached, and those then stay.
    let Ok(home) = id.home(record.home()) else {
        return Ok(());
    };
    let is_memory = Config::load(&home)?.plugin(&id.name).source.as_deref() == Some(memory::SOURCE);
    if is_memory && record.plugin(id).is_some() && cubby_catalog::names(&home).contains(&id.name) {
        memory::give_back(id, &home, record).await?;
    }
    Ok(())
}

/// Removes a plugin that is as the import left it, with each key that is in the `restored` entries
/// again. Gives its name if it did.
async fn take_away(
    plugin: &MadePlugin,
    restored: &str,
    record: &mut Record,
) -> anyhow::Result<Option<PluginName>> {
    let (id, name) = (&plugin.id, &plugin.id.name);
    let home = id.home(record.home())?;
    let (table, before) = (id.table(&home)?, Config::load(&home)?);
    let is_as_left = table.is_some() && table == plugin.table;
    if is_as_left {
        // It must learn nothing more once its graph is saved.
        let mut edit = ConfigEdit::begin(&home)?;
        edit.set_enabled(name, false)?;
        edit.save()?;
        drop(edit);
        save_graph(id, record).await?;
        remove::remove(name, &home, &*cubby_store::open(&home, &before)).await?;
        let secrets = Secrets::of(&home);
        for secret in before.secrets().difference(&Config::load(&home)?.secrets()) {
            if secrets
                .get(secret)?
                .is_some_and(|key| restored.contains(&key))
            {
                secrets.remove(secret)?;
            }
        }
        output::print(format_args!("Removed {name}"))?;
        secret::note_unused(&before, &home)?;
        if let Some(project) = &home.project {
            project.remove_if_empty()?;
        }
    } else if table.is_some() {
        output::print(format_args!(
            "Kept {name}, as it has changed since. To delete it, run: cubby remove {name}"
        ))?;
    }
    record.update(|it| it.plugins.retain(|it| it.id != *id))?;
    Ok(is_as_left.then(|| name.clone()))
}

/// Takes out cubby's entry, unless the person has changed it or has plugins of their own by now.
fn disconnect(connection: &MadeConnection, record: &mut Record) -> anyhow::Result<()> {
    let (location, contents) = (&connection.location, &record.contents);
    if contents
        .entries
        .iter()
        .any(|it| it.location.client == location.client)
    {
        return Ok(());
    }
    let is_imported = |name: &PluginName| contents.plugins.iter().any(|it| it.id.name == *name);
    let mut settings = Settings::read(&location.file)?;
    let cutting = settings.cut(&location.list(), &location.name);
    if cutting.is_ok_and(|it| it.value == connection.entry)
        && cubby_catalog::names(record.home()).iter().all(is_imported)
    {
        settings.save()?;
    }
    record.update(|it| it.connections.retain(|it| it != connection))
}

/// Takes plugins that are gone out of the client's `--only`.
fn unlist(client: Client, removed: &[PluginName], home: &Home) -> anyhow::Result<()> {
    let connection = Connection::of_user(client)?;
    let listed = connection.only().ok().flatten().unwrap_or_default();
    let (gone, left): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| removed.contains(it));
    match gone.is_empty() || left.is_empty() {
        true => Ok(()),
        false => connection.set_up(Some(left), home),
    }
}
