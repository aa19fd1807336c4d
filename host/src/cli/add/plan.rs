//! A plugin that has been checked, and what is to be done for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};

use super::occupant::{Arrival, Occupant};
use super::offer::{self, NewSecret, Offer};
use super::source::Source;
use crate::catalog::Catalog;
use crate::cli::ask::{self, Consent};
use crate::cli::failure::Hint;
use crate::cli::report::{self, NeedReport};
use crate::cli::{grant_flags, installed, output};
use crate::config::{Config, ConfigEdit, Grant, Home, SecretName, Secrets};
use crate::disk;
use crate::gate::needs;
use crate::model::{Access, Listing, Need, PluginName};
use crate::store::Store;

pub struct Plan {
    name: PluginName,
    pub source: Source,
    component: Vec<u8>,
    listing: Arc<Listing>,
    occupant: Occupant,
    arrival: Arrival,
    grants: Vec<Grant>,
    secrets: Vec<NewSecret>,
}

/// Among several plugins, a grant goes only to those that need it.
pub fn hand_out(grants: Vec<Grant>, plans: &mut [Plan]) -> anyhow::Result<()> {
    let is_alone = plans.len() == 1;
    for grant in grants {
        let mut is_taken = false;
        for plan in &mut *plans {
            let essentials = offer::essentials(&plan.listing.manifest.needs);
            if is_alone
                || essentials
                    .iter()
                    .any(|need| offer::answers(&grant, &need.access))
            {
                plan.grants.push(grant.clone());
                is_taken = true;
            }
        }
        if !is_taken {
            return Err(anyhow!("none of these plugins needs the grant {grant}"))
                .hint("add the plugin that is to have it by itself, or use `cubby allow`");
        }
    }
    Ok(())
}

impl Plan {
    pub async fn new(
        name: PluginName,
        source: Source,
        catalog: &Arc<Catalog>,
        config: &Config,
    ) -> anyhow::Result<Self> {
        let component = source.read(config.limits.plugin_size)?;
        Ok(Self {
            listing: installed::examine(catalog, &name, component.clone()).await?,
            occupant: Occupant::of(&name, catalog.home(), config),
            arrival: Arrival::Fresh,
            grants: Vec::new(),
            secrets: Vec::new(),
            name,
            source,
            component,
        })
    }

    /// Asks all that there is to ask, and changes nothing. `taken` is as in [`Offer`].
    pub async fn settle(
        &mut self,
        store: &dyn Store,
        consent: &Consent,
        taken: &mut BTreeSet<SecretName>,
    ) -> anyhow::Result<()> {
        let newcomer = (&self.source, &self.component[..]);
        let arrival = self.occupant.admit(&self.name, newcomer, store, consent);
        self.arrival = arrival.await?;
        self.offer(consent, taken)
    }

    /// Offers what is neither held nor settled on the command line.
    fn offer(&mut self, consent: &Consent, taken: &mut BTreeSet<SecretName>) -> anyhow::Result<()> {
        let is_fresh = self.arrival == Arrival::Fresh;
        let held = if is_fresh {
            Arc::default()
        } else {
            self.occupant.config.clone()
        };
        let has_folders = self
            .grants
            .iter()
            .any(|grant| matches!(grant, Grant::Read(_) | Grant::Write(_)));
        let is_settled = |access: &Access| match access {
            Access::ReadFiles | Access::WriteFiles if has_folders => true,
            _ => {
                needs::is_met(access, &held)
                    || self
                        .grants
                        .iter()
                        .any(|grant| offer::answers(grant, access))
            }
        };
        let all = &self.listing.manifest.needs;
        let mut open = offer::essentials(all);
        if ask::has_terminal() && !consent.yes {
            // No flag of `cubby allow` sets up a credential later.
            open.extend(
                all.iter()
                    .filter(|need| need.optional && matches!(need.access, Access::Credential(_))),
            );
        }
        // An update does not ask again for what a person could decline, and did.
        open.retain(|need| !is_settled(&need.access) && (is_fresh || !need.optional));
        if !consent.yes {
            let row = |need: &&Need| [report::access(&need.access), need.why.clone()];
            let asks = output::section(&format!("{} asks to", self.name), open.iter().map(row));
            asks.into_iter().for_each(output::note);
        }
        let (plugin, grants, secrets) = (&self.name, &mut self.grants, &mut self.secrets);
        Offer {
            plugin,
            consent,
            taken,
            grants,
            secrets,
        }
        .make(&open)
    }

    /// In an order that never has one plugin's file beside another's grants or state, for a running
    /// server or after a crash.
    pub async fn install(
        &self,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
        store: &dyn Store,
    ) -> anyhow::Result<()> {
        let (name, old) = (&self.name, &self.occupant);
        ensure!(
            *old == Occupant::of(name, home, edit.config()),
            "{name} was changed meanwhile: try again"
        );
        if self.arrival == Arrival::Fresh {
            for grant in old.config.grants() {
                edit.revoke(name, &grant)?;
            }
            // With another's prefix, it could pose as that one.
            let is_anothers = |source: &String| *source != self.source.to_string();
            if !old.files.is_empty() || old.config.source.as_ref().is_some_and(is_anothers) {
                edit.unset(name, "prefix")?;
            }
        }
        edit.set(name, "source", &self.source.to_string())?;
        let has_prefix = edit.config().plugin(name).prefix.is_some();
        if self.arrival == Arrival::Fresh && self.source.is_stand_in(name) && !has_prefix {
            edit.set(name, "prefix", "")?;
        }
        for grant in &self.grants {
            edit.grant(name, grant)?;
        }

        let file = match (self.arrival, &old.files[..]) {
            (Arrival::Update, [only]) => only.clone(),
            (_, files) => {
                installed::delete(files)?;
                home.plugins.join(format!("{name}.wasm"))
            }
        };
        if self.arrival == Arrival::Fresh {
            store.erase(name.as_str()).await?;
        }
        for NewSecret { name, value } in &self.secrets {
            value
                .iter()
                .try_for_each(|value| Secrets::of(home).set(name, value))?;
        }
        edit.save()?;
        disk::write_atomically(&file, &self.component)
            .with_context(|| format!("can't write {}", file.display()))
    }

    pub fn report(&self, config: &Config) -> anyhow::Result<()> {
        let config = &config.plugin(&self.name);
        let (name, listing) = (&self.name, &self.listing);
        let is_update = self.arrival == Arrival::Update && !self.occupant.files.is_empty();
        let title = format!(
            "{} {name} {}",
            if is_update { "Updated" } else { "Added" },
            listing.manifest.version
        );
        let offers = report::offers(
            listing.tools.len(),
            listing.prompts.len(),
            listing.has_resources,
        );
        let needs = NeedReport::all(name, &listing.manifest.needs, config);
        let missing = needs
            .iter()
            .filter(|need| !need.need.optional)
            .filter_map(|need| need.allow.clone());
        let unset = self.secrets.iter().filter(|secret| secret.value.is_none());
        let next_steps =
            missing.chain(unset.map(|secret| format!("cubby secret set {}", secret.name)));
        let sections = [
            Some(output::one_line(&format!("{}: {offers}", title.trim_end()))),
            output::section("It asks to", needs.iter().map(NeedReport::row)),
            output::section(
                "It holds",
                config
                    .grants()
                    .iter()
                    .map(|grant| [grant.key().to_owned(), grant.subject()]),
            ),
            output::section(
                "Not served",
                listing.unserved.iter().map(|why| [why.clone()]),
            ),
            output::section(
                "To give it what it lacks, run",
                next_steps.map(|command| [command]),
            ),
        ];
        output::print(Vec::from_iter(sections.into_iter().flatten()).join("\n"))?;
        grant_flags::warn_of_missing_paths(&self.grants);
        Ok(())
    }
}
