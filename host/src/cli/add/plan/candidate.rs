//! A plugin from before it is fetched until it has listed its tools. A server may need its
//! arguments and grants for that, so those are settled first.

mod remote;

use std::sync::Arc;

use cubby_accounts::Tokens;
use cubby_catalog::Catalog;
use cubby_config::{ConfigEdit, Home, PluginConfig, TrustedKey};
use cubby_model::{Digest, PluginName};
use cubby_store::Store;

use super::Request;
use crate::cli::add::install_kind::InstallKind;
use crate::cli::add::offer::{Offer, Suggestions};
use crate::cli::ask::Consent;
use crate::cli::draft::{Draft, TakenNames};
use crate::cli::existing::ExistingPlugin;
use crate::cli::failure::Hint;
use crate::cli::release::Release;
use crate::cli::server::{self, Server};
use crate::cli::source::Source;
use crate::cli::trial::Trial;

pub struct Candidate {
    pub existing: ExistingPlugin,
    /// Whether the plugin that has the name is this one, in whichever version.
    is_same_plugin: bool,
    /// There once a person has agreed to what becomes of the existing plugin.
    pub kind: Option<InstallKind>,
    pub draft: Draft,
    pub suggestions: Suggestions,
    /// Those of a sign-in, which are stored once the plugin is.
    pub tokens: Option<Tokens>,
}

impl Candidate {
    pub fn new(
        name: &PluginName,
        existing: ExistingPlugin,
        has_same_source: bool,
        taken: &TakenNames,
        home: &Home,
    ) -> Self {
        let mut candidate = Self {
            existing,
            is_same_plugin: false,
            kind: None,
            draft: Draft::new(name, Arc::default(), taken, home),
            suggestions: Suggestions::default(),
            tokens: None,
        };
        if has_same_source {
            candidate.inherit();
        }
        candidate
    }

    fn inherit(&mut self) {
        self.is_same_plugin = true;
        self.draft.held = self.existing.config.clone();
    }

    /// `installed` is the digest of the existing plugin's file.
    pub async fn fetch(
        &mut self,
        source: &Source,
        installed: Option<&Digest>,
        request: &Request<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Release> {
        let keys = self.keys(request).to_vec();
        let limit = catalog.snapshot().config.limits.plugin_size;
        let package = source.fetch(None, !keys.is_empty(), limit).await?;
        if installed == Some(&Digest::of(&package.component)) {
            self.inherit();
        }
        self.draft.grants.clone_from(&request.grants);
        self.offer(request.consent).arguments(request.args)?;
        for flag in request.secrets {
            self.draft.hide_key(flag, &[])?;
        }
        let trial = self.trial(request.consent, catalog.home())?;
        Release::check(
            &self.draft.plugin,
            Some(source),
            package,
            &keys,
            trial,
            catalog,
        )
        .await
    }

    pub async fn convert(
        &mut self,
        server: &Server,
        request: &Request<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Release> {
        let (home, consent) = (catalog.home(), request.consent);
        server::refuse_keys(self.keys(request))?;
        self.claim_name(&**catalog.store(), consent).await?;
        let earlier = self.existing.lock(home).filter(|_| self.is_same_plugin);
        let bin = request
            .bin
            .or_else(|| earlier.as_ref()?.lock.bin.as_deref());
        let download = server.latest(bin, home).await?;

        self.draft.grants.clone_from(&request.grants);
        if let Some(recipe) = &server.recipe {
            let mut offer = self.offer(consent);
            offer.recipe(recipe, request.args, request.secrets)?;
        } else {
            let suggestions = Suggestions::of(&download.conversion.installed);
            let mut offer = self.offer(consent);
            offer.arguments(request.args)?;
            offer.suggestions(&suggestions, request.secrets)?;
            self.suggestions = suggestions;
        }

        let trial = self.trial(consent, home)?;
        let build = download.build(trial.table()).await?;
        let (name, source) = (&self.draft.plugin, Some(server.package.to_string()));
        let release = Release::converted(name, source, build, trial, catalog).await;
        match self.suggestions.flags(&self.draft).join(" ").as_str() {
            "" => release,
            flags => release.hint(format_args!("its files suggest that it may need {flags}")),
        }
    }

    fn keys<'a>(&'a self, request: &Request<'a>) -> &'a [TrustedKey] {
        match request.keys {
            [] => &self.existing.config.pin.keys,
            keys => keys,
        }
    }

    pub async fn claim_name(&mut self, store: &dyn Store, consent: &Consent) -> anyhow::Result<()> {
        if self.kind.is_none() {
            let (name, old) = (&self.draft.plugin, &self.existing);
            let kind = InstallKind::of(name, old, self.is_same_plugin, store, consent);
            self.kind = Some(kind.await?);
        }
        Ok(())
    }

    pub fn is_fresh(&self) -> bool {
        self.kind == Some(InstallKind::Fresh)
    }

    pub fn offer<'a>(&'a mut self, consent: &'a Consent) -> Offer<'a> {
        Offer {
            consent,
            is_fresh: self.is_fresh(),
            draft: &mut self.draft,
        }
    }

    /// Under the table as it will be.
    fn trial<'a>(&mut self, consent: &'a Consent, home: &Home) -> anyhow::Result<Trial<'a>> {
        let mut unsaved = ConfigEdit::begin(home)?;
        self.apply(&mut unsaved)?;
        self.draft.store_secrets()?;
        // Until the new plugin is recorded, `source` is that of the one that it replaces.
        let table = Arc::new(PluginConfig {
            remote: None,
            ..PluginConfig::clone(&unsaved.config().plugin(&self.draft.plugin))
        });
        Ok(match self.draft.held.grants().is_empty() {
            true => Trial::Agreed(table),
            false => Trial::Unreviewed(table, consent),
        })
    }

    pub fn apply(&self, edit: &mut ConfigEdit<'_>) -> anyhow::Result<()> {
        let (name, old) = (&self.draft.plugin, &self.existing);
        if !self.is_same_plugin {
            edit.revoke_all(name, &old.config.grants())?;
            // With another's prefix it could pose as that one, and its `reads` would lift approvals.
            if !old.files.is_empty() || old.config.source.is_some() {
                for key in ["prefix", "args", "reads", "headers"] {
                    edit.unset(name, key)?;
                }
            }
        }
        self.draft.apply(edit).map(drop)
    }
}
