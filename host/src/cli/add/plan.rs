//! A plugin that has been checked, and what is to be done for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{anyhow, ensure};

use super::arrival::Arrival;
use super::offer::{self, NewSecret, Offer};
use crate::catalog::Catalog;
use crate::cli::ask::{self, Consent};
use crate::cli::failure::Hint;
use crate::cli::occupant::Occupant;
use crate::cli::release::Release;
use crate::cli::report::{self, NeedReport};
use crate::cli::review::Review;
use crate::cli::source::Source;
use crate::cli::{grant_flags, installed, output};
use crate::config::{Config, ConfigEdit, Grant, Home, SecretName, Secrets, TrustedKey};
use crate::gate::needs;
use crate::model::{Access, Need, PluginName};
use crate::sharing::previous::Archive;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// Even a local file may be a stranger's download.
    Anyone,
    /// Its new tools and needs are no surprise.
    User,
}

pub struct Plan {
    pub source: Source,
    release: Release,
    occupant: Occupant,
    /// Whether the occupant is this plugin, in whichever version.
    is_same_plugin: bool,
    /// There if that version is another, and this one is not the user's own.
    review: Option<Review>,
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
            let essentials = offer::essentials(&plan.release.listing.manifest.needs);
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
    /// With no `keys`, those that `cubby.toml` names for the plugin hold.
    pub async fn new(
        name: PluginName,
        source: Source,
        author: Author,
        keys: &[TrustedKey],
        catalog: &Catalog,
    ) -> anyhow::Result<Self> {
        let home = catalog.home();
        let occupant = Occupant::of(&name, home, &catalog.snapshot().config);
        let (recorded, pin) = (occupant.config.source.as_deref(), &occupant.config.pin);
        let keys = if keys.is_empty() { &pin.keys } else { keys };
        let release = Release::latest(&name, &source, keys, catalog).await?;

        let installed = occupant.component(home).map(|(_, digest)| digest);
        let has_same_source = recorded.is_some_and(|it| source.is_same_plugin(it, home));
        let known = installed.as_ref().or(pin.digest.as_ref());
        let mut review = None;
        if has_same_source
            && author == Author::Anyone
            && known.is_some_and(|known| *known != release.digest)
        {
            let review = review.insert(Review::new(&occupant, &release, catalog).await);
            if source.is_remote() && recorded == release.source.as_deref() {
                review.refuse_downgrade()?;
            }
        }
        Ok(Self {
            is_same_plugin: has_same_source || installed.as_ref() == Some(&release.digest),
            arrival: Arrival::Fresh,
            grants: Vec::new(),
            secrets: Vec::new(),
            source,
            release,
            occupant,
            review,
        })
    }

    /// Asks all that there is to ask, and changes nothing. `taken` is as in [`Offer`].
    pub async fn settle(
        &mut self,
        store: &dyn Store,
        consent: &Consent,
        taken: &mut BTreeSet<SecretName>,
    ) -> anyhow::Result<()> {
        let (name, old) = (&self.release.name, &self.occupant);
        let (old_keys, keys) = (&old.config.pin.keys, self.release.pin().keys);
        if !old_keys.is_empty() && *old_keys != keys {
            let (old_keys, keys) = (output::list(old_keys), output::list(keys));
            let question = format!("{name} must be signed by {old_keys}. Trust {keys} instead?");
            ensure!(consent.confirm(&question)?, "nothing was added");
        }
        self.arrival = Arrival::of(name, old, self.is_same_plugin, store, consent).await?;
        self.review.take_if(|_| self.arrival == Arrival::Fresh);
        let Some(review) = &self.review else {
            return self.offer(consent, taken);
        };
        // Whoever names a file has chosen its version already.
        ensure!(
            !self.source.is_remote() || review.confirm("Update", consent)?,
            "nothing was added"
        );
        Ok(())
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
        let all = &self.release.listing.manifest.needs;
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
            let asks = output::section(
                &format!("{} asks to", self.release.name),
                open.iter().map(row),
            );
            asks.into_iter().for_each(output::note);
        }
        let (plugin, grants, secrets) = (&self.release.name, &mut self.grants, &mut self.secrets);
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
        let (name, old) = (&self.release.name, &self.occupant);
        old.ensure_unchanged(name, home, edit.config())?;
        if self.arrival == Arrival::Fresh {
            for grant in old.config.grants() {
                edit.revoke(name, &grant)?;
            }
            // With another's prefix, it could pose as that one.
            if !old.files.is_empty() || (old.config.source.is_some() && !self.is_same_plugin) {
                edit.unset(name, "prefix")?;
            }
        }
        self.release.record(edit)?;
        let has_prefix = edit.config().plugin(name).prefix.is_some();
        if self.arrival == Arrival::Fresh && self.source.is_stand_in(name) && !has_prefix {
            edit.set(name, "prefix", "")?;
        }
        for grant in &self.grants {
            edit.grant(name, grant)?;
        }
        if let Some(review) = &self.review {
            review.guard(edit)?;
        }

        if self.arrival == Arrival::Fresh {
            installed::delete(&old.files)?;
            Archive::of(home, name).erase()?;
            store.erase(name.as_str()).await?;
        }
        for NewSecret { name, value } in &self.secrets {
            value
                .iter()
                .try_for_each(|value| Secrets::of(home).set(name, value))?;
        }
        if self.arrival == Arrival::Update {
            return old.give_way(&self.release, home, edit);
        }
        self.release.install(&installed::new_file(home, name), edit)
    }

    pub fn report(&self, config: &Config) -> anyhow::Result<()> {
        let (name, listing) = (&self.release.name, &self.release.listing);
        let config = &config.plugin(name);
        let is_update = self.arrival == Arrival::Update && !self.occupant.files.is_empty();
        let verb = if is_update { "Updated" } else { "Added" };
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
        let has_new_account = self.grants.iter().any(|it| matches!(it, Grant::Account(_)));
        let next_steps = missing
            .chain(unset.map(|secret| format!("cubby secret set {}", secret.name)))
            .chain(has_new_account.then(|| format!("cubby account connect {name}")));
        let unasked = self.review.as_ref().filter(|_| !self.source.is_remote());
        let sections = [
            Some(format!("{verb} {}: {offers}", self.release.title())),
            output::section("It asks to", needs.iter().map(NeedReport::row)),
            output::section("It holds", report::holdings(config)),
            unasked.and_then(Review::guards_section),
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
