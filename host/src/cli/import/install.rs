//! Making the plugin for some entries, and seeing that it is served. The entries stay meanwhile.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use cubby_config::{ConfigEdit, Home};
use cubby_model::{Listing, PluginName};

use super::memory;
use super::plan::{Move, Wish};
use super::record::{MadePlugin, Record};
use crate::cli::add::{Author, Plan, Request};
use crate::cli::ask::Consent;
use crate::cli::draft::{Draft, TakenNames};
use crate::cli::existing::ExistingPlugin;
use crate::cli::remote::ClientFlags;
use crate::cli::source::Source;
use crate::cli::{grant_flags, installed, output, report, trial};

/// The least that clients wait for a server's call, unless its entry says otherwise.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

pub async fn run(step: &mut Move, consent: &Consent, record: &mut Record) -> anyhow::Result<()> {
    let (id, home, wish) = (&step.plugin, &step.home, &step.wish);
    let is_as_left = match step.draft.take() {
        Some(draft) => {
            let made = MadePlugin {
                id: id.clone(),
                table: None,
                memory_file: wish.destination.memory_file.clone(),
                memory_digest: None,
            };
            record.update(|it| {
                it.plugins.retain(|old| old.id != *id);
                it.plugins.push(made);
            })?;
            add(draft, wish, consent, home).await?;
            true
        }
        None => {
            let (left, now) = (
                record.plugin(id).and_then(|it| it.table.clone()),
                id.table(home)?,
            );
            restrict(&id.name, wish, home).await?;
            left.is_none() || left == now
        }
    };
    if is_as_left {
        let table = id.table(home)?;
        record.update_plugin(id, |it| it.table = table)?;
    }
    memory::take_in(id, home, record).await?;
    ensure_served(&id.name, home).await
}

/// As `cubby add` would, with the grants that the person has seen and no others.
async fn add(mut draft: Draft, wish: &Wish, consent: &Consent, home: &Home) -> anyhow::Result<()> {
    let (name, destination) = (draft.plugin.clone(), &wish.destination);
    let catalog = installed::open(home.clone())?;
    let (config, store) = (catalog.snapshot().config.clone(), catalog.store());
    let folder = installed::Folder::read(home);
    // With every question answered by yes, a plugin that had come meanwhile would be replaced.
    let existing = ExistingPlugin::of(&name, &folder, &config);
    ensure!(
        existing.files.is_empty() && !config.plugins.contains_key(&name),
        "another {name} was added meanwhile: try again"
    );
    draft.store_secrets()?;
    // The keys in a URL are among the grants by now.
    let source = Source::find(Path::new(&destination.source))?.to_string();
    let source = Source::find(Path::new(&source))?;
    let request = Request {
        author: Author::Anyone,
        // Only where a remote server has people sign in can't be told before it is asked.
        consent: match source {
            Source::RemoteServer(_) => consent,
            _ => &Consent { yes: true },
        },
        keys: &[],
        grants: draft.grants.clone(),
        secrets: &[],
        args: draft.args.as_deref().unwrap_or_default(),
        bin: destination.bin.as_deref(),
        headers: &draft.headers,
        client: &ClientFlags::default(),
    };
    let taken = TakenNames::read(&config, home)?;
    let mut plan = Plan::new(name.clone(), source, &request, &taken, &folder, &catalog).await?;
    plan.settle(&**store, request.consent).await?;

    let mut offers = String::new();
    let amend = |listing: &Listing, edit: &mut ConfigEdit<'_>| {
        offers = report::offers_of(listing);
        apply_rules(&name, wish, listing, edit)?;
        let timeout = wish.timeout.or(listing.is_server.then_some(USUAL_TIMEOUT));
        if let Some(timeout) = timeout.filter(|it| *it > config.limits.timeout) {
            edit.set(&name, "timeout", &format!("{}s", timeout.as_secs()))?;
        }
        if wish.is_off {
            edit.set_enabled(&name, false)?;
        }
        Ok(())
    };
    plan.install(home, &mut ConfigEdit::begin(home)?, store, amend)
        .await?;
    draft.keep_secrets()?;
    output::print(format_args!("Added {name}: {offers}"))?;
    grant_flags::warn_of_missing_paths(&draft.grants);
    let guesses = output::items("Its files suggest that it may also need", plan.guesses());
    guesses.into_iter().try_for_each(output::print)
}

/// Adds the rules of more entries to a plugin that is installed.
async fn restrict(name: &PluginName, wish: &Wish, home: &Home) -> anyhow::Result<()> {
    if wish.rules.describe().next().is_none() {
        return Ok(());
    }
    let catalog = installed::open(home.clone())?;
    let config = catalog.snapshot().config.clone();
    // It is started by itself, as a plugin that is turned off is not loaded.
    let existing = ExistingPlugin::of(name, &installed::Folder::read(home), &config);
    let (component, _) = existing
        .component(home)
        .with_context(|| format!("{name} did not load"))?;
    let listing = trial::list(name, component, &Some(existing.config), &catalog).await?;
    let mut edit = ConfigEdit::begin(home)?;
    apply_rules(name, wish, &listing, &mut edit)?;
    Ok(edit.save()?)
}

fn apply_rules(
    name: &PluginName,
    wish: &Wish,
    listing: &Listing,
    edit: &mut ConfigEdit<'_>,
) -> anyhow::Result<()> {
    if wish.needs_pin() {
        edit.set_key(name, &"pin".parse()?, &["true".to_owned()])?;
    }
    wish.rules.apply(name, &listing.tools, edit)
}

/// Beside the other plugins, with which a tool's name could clash.
async fn ensure_served(name: &PluginName, home: &Home) -> anyhow::Result<()> {
    let snapshot = installed::load(&installed::open(home.clone())?).await;
    let table = snapshot.config.plugin(name);
    if table.is_disabled {
        return Ok(());
    }
    let plugin = snapshot.plugins.get(name);
    let plugin = plugin.with_context(|| format!("{name} did not load: `cubby list` says why"))?;
    let served = snapshot
        .tools()
        .filter(|it| it.plugin.name == *name)
        .count();
    ensure!(
        served + table.disable.len() >= plugin.listing.tools.len(),
        "not all tools of {name} are served: `cubby list` says why"
    );
    Ok(())
}
