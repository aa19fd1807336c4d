//! What it would mean to put one version of a plugin in place of another, for a person to decide.

mod guards;

use std::sync::Arc;

use anyhow::anyhow;
use cubby_catalog::Catalog;
use cubby_config::{ConfigEdit, Home, PluginConfig};
use cubby_model::{Listing, Manifest, Need, PluginName};
use cubby_sharing::changes;
use cubby_sharing::lock::LockFile;
use cubby_sharing::previous::{Previous, Restrictions};
use itertools::Itertools;

use super::ask::Consent;
use super::existing::ExistingPlugin;
use super::failure::Hint;
use super::release::{self, Release};
use super::report::{self, NeedReport};
use super::{output, trial};

pub struct Review {
    name: PluginName,
    /// All that is shown, but for the guards.
    sections: Vec<String>,
    is_downgrade: bool,
    guards: Restrictions,
    lifted: Restrictions,
}

impl Review {
    /// `component` is the existing plugin's.
    pub async fn new(
        existing: &ExistingPlugin,
        component: Option<Vec<u8>>,
        release: &Release,
        catalog: &Arc<Catalog>,
    ) -> Self {
        let (name, config, new) = (&release.name, &*existing.config, &*release.listing);
        let old = match component {
            Some(component) => trial::list(name, component, &release.conditions, catalog)
                .await
                .ok(),
            None => None,
        };
        let old_lock = existing.lock(catalog.home());
        let old = old.map(|old| release::with_version(old, old_lock.as_ref()));
        let guards = guards::needed(name, config, old.as_deref(), new);
        let unknown = old.is_none().then(|| {
            "The version that it replaces is missing or does not load, so all of it counts as new."
                .to_owned()
        });
        let old = old.unwrap_or_default();
        let sections = [
            output::section(
                name.as_str(),
                facts(existing, &old.manifest, release)
                    .into_iter()
                    .chain(rebuild(old_lock.as_ref(), release)),
            ),
            unknown,
            output::section("Changes", change_rows(&old, new)),
            needs(name, config, &old.manifest, &new.manifest),
            output::section("It keeps, and gets no more than", report::holdings(config)),
        ];
        Self {
            name: name.clone(),
            sections: sections.into_iter().flatten().collect(),
            is_downgrade: changes::is_downgrade(&old.manifest, &new.manifest),
            guards,
            lifted: Restrictions::default(),
        }
    }

    /// The restrictions go back to what they were too, unless a person has changed them since.
    pub fn returning_to(self, previous: &Previous, existing: &ExistingPlugin) -> Self {
        let current = Restrictions::of(&existing.config);
        if current != previous.successors_restrictions {
            return self;
        }
        Self {
            guards: previous.restrictions.without(&current),
            lifted: current.without(&previous.restrictions),
            ..self
        }
    }

    /// An old version keeps its good signature, and with it whatever flaw was mended since.
    pub fn refuse_downgrade(&self) -> anyhow::Result<()> {
        if !self.is_downgrade {
            return Ok(());
        }
        Err(anyhow!(
            "its source now has an older version than the one that is installed"
        ))
        .hint(format_args!(
            "to take that, run: cubby update {} --from SOURCE",
            self.name
        ))
    }

    pub fn guards_section(&self) -> Option<String> {
        let added = self.guards.lists().map(|list| ("adds to", list));
        let lifted = self.lifted.lists().map(|list| ("takes from", list));
        let rows = added.into_iter().chain(lifted);
        let rows = rows
            .filter(|(_, (_, tools))| !tools.is_empty())
            .map(|(how, (key, tools))| [format!("{how} `{key}`"), output::list(tools)]);
        output::section("So that your restrictions fit this version, cubby", rows)
    }

    pub fn confirm(&self, verb: &str, consent: &Consent) -> anyhow::Result<bool> {
        let guards = self.guards_section();
        output::print(self.sections.iter().chain(&guards).join("\n"))?;
        consent.confirm(&format!("{verb} {}?", self.name))
    }

    pub fn guard(&self, edit: &mut ConfigEdit<'_>) -> anyhow::Result<()> {
        for (key, tools) in self.guards.lists() {
            edit.extend_list(&self.name, key, tools)?;
        }
        for (key, tools) in self.lifted.lists() {
            edit.trim_list(&self.name, key, tools)?;
        }
        Ok(())
    }

    /// Gives whether the existing plugin was kept for `cubby restore`.
    pub fn install(
        &self,
        existing: &ExistingPlugin,
        release: &Release,
        home: &Home,
    ) -> anyhow::Result<bool> {
        let mut edit = ConfigEdit::begin(home)?;
        existing.ensure_unchanged(home, edit.config())?;
        release.record(&mut edit)?;
        self.guard(&mut edit)?;
        existing.archive_and_replace(release, home, &mut edit)
    }
}

fn facts(existing: &ExistingPlugin, old: &Manifest, new: &Release) -> Vec<[String; 2]> {
    let config = &existing.config;
    let old_digest = config.pin.digest.as_ref().map(ToString::to_string);
    let version = |manifest: &Manifest| Some(manifest.version.clone()).filter(|it| !it.is_empty());
    let facts = [
        ("version", version(old), version(&new.listing.manifest)),
        ("source", config.source.clone(), new.source.clone()),
        ("digest", old_digest, Some(new.digest.to_string())),
    ];
    let row = |(name, old, new): (&str, Option<String>, Option<String>)| {
        let fact = match (old, new) {
            (Some(old), Some(new)) if old != new => format!("{old} -> {new}"),
            (_, new) => new?,
        };
        Some([name.to_owned(), fact])
    };
    facts.into_iter().filter_map(row).collect()
}

/// Why a converted server changes, which its version may not show.
fn rebuild(old: Option<&LockFile>, new: &Release) -> Option<[String; 2]> {
    let (old, new) = (&old?.lock, &new.lock.as_ref()?.lock);
    let fact = match (old.packages == new.packages, old.converter == new.converter) {
        (false, _) => "changed",
        (true, false) => "the same, converted by another version of cubby",
        (true, true) => "the same, converted anew",
    };
    Some(["packages", fact].map(String::from))
}

fn change_rows(old: &Listing, new: &Listing) -> impl Iterator<Item = [String; 3]> {
    changes::between(old, new).into_iter().map(|change| {
        let mark = if change.breaks { "BREAKS" } else { "" };
        [mark.to_owned(), change.subject, change.what]
    })
}

fn needs(name: &PluginName, held: &PluginConfig, old: &Manifest, new: &Manifest) -> Option<String> {
    let mut added = NeedReport::all(name, &new.needs, held);
    added.retain(|report| !old.needs.contains(report.need));
    let is_kept = |old: &Need| new.needs.iter().any(|need| need.access == old.access);
    let dropped = old.needs.iter().filter(|need| !is_kept(need));
    let lacking = added.iter().filter(|report| !report.need.optional);
    let commands = lacking.filter_map(|report| report.allow.as_ref());
    let dropped = dropped.map(|need| report::access(&need.access));
    let sections = [
        output::section("It now asks to", added.iter().map(NeedReport::row)),
        output::items("Calls may fail until you run", commands),
        output::items("It no longer asks to", dropped),
    ];
    Some(sections.into_iter().flatten().join("\n")).filter(|all| !all.is_empty())
}
