//! A plugin that has been checked, and what is to be done for it.

mod candidate;
mod grants;
mod summary;

use std::sync::Arc;

use anyhow::ensure;
use cubby_accounts::Accounts;
use cubby_catalog::Catalog;
use cubby_config::{ConfigEdit, Grant, Home, TrustedKey};
use cubby_model::{Caller, Listing, PluginName};
use cubby_sharing::previous::Archive;
use cubby_store::Store;

use self::candidate::Candidate;
pub use self::grants::distribute;
use super::install_kind::InstallKind;
use crate::cli::ask::Consent;
use crate::cli::draft::TakenNames;
use crate::cli::existing::ExistingPlugin;
use crate::cli::release::Release;
use crate::cli::remote::{ClientFlags, HeaderFlag};
use crate::cli::review::Review;
use crate::cli::secret_flag::SecretFlag;
use crate::cli::source::Source;
use crate::cli::{installed, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// Even a local file may be a stranger's download.
    Anyone,
    /// Its new tools and needs are no surprise.
    User,
}

/// What the command line says of a plugin.
pub struct Request<'a> {
    pub author: Author,
    pub consent: &'a Consent,
    /// With none, those that `cubby.toml` names for the plugin hold.
    pub keys: &'a [TrustedKey],
    pub grants: Vec<Grant>,
    pub secrets: &'a [SecretFlag],
    pub args: &'a [String],
    pub bin: Option<&'a str>,
    pub headers: &'a [HeaderFlag],
    pub client: &'a ClientFlags,
}

pub struct Plan {
    pub source: Source,
    candidate: Candidate,
    release: Release,
    /// There if this is another version of the plugin that has the name, and not the user's own.
    review: Option<Review>,
}

impl Plan {
    pub async fn new(
        name: PluginName,
        source: Source,
        request: &Request<'_>,
        taken: &TakenNames,
        folder: &installed::Folder,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Self> {
        let home = catalog.home();
        let existing = ExistingPlugin::of(&name, folder, &catalog.snapshot().config);
        let (table, (component, installed)) =
            (existing.config.clone(), existing.component(home).unzip());
        let recorded = table.source.as_deref();
        let has_same_source = recorded.is_some_and(|it| source.is_same_plugin(it, home));

        let mut candidate = Candidate::new(&name, existing, has_same_source, taken, home);
        let release = match &source {
            Source::Server(server) => candidate.convert(server, request, catalog).await?,
            Source::RemoteServer(server) => candidate.connect(server, request, catalog).await?,
            _ => {
                let installed = installed.as_ref();
                candidate
                    .fetch(&source, installed, request, catalog)
                    .await?
            }
        };
        let known = installed.as_ref().or(table.pin.digest.as_ref());
        let mut review = None;
        if has_same_source
            && request.author == Author::Anyone
            && known.is_some_and(|known| *known != release.digest)
        {
            let new = Review::new(&candidate.existing, component, &release, catalog).await;
            if source.is_remote() && recorded == release.source.as_deref() {
                new.refuse_downgrade()?;
            }
            review = Some(new);
        }
        Ok(Self {
            source,
            candidate,
            release,
            review,
        })
    }

    /// Asks all that is left to ask, and changes nothing.
    pub async fn settle(&mut self, store: &dyn Store, consent: &Consent) -> anyhow::Result<()> {
        let (name, old) = (&self.release.name, &self.candidate.existing);
        let (old_keys, keys) = (&old.config.pin.keys, self.release.pin().keys);
        if !old_keys.is_empty() && *old_keys != keys {
            let (old_keys, keys) = (output::list(old_keys), output::list(keys));
            let question = format!("{name} must be signed by {old_keys}. Trust {keys} instead?");
            ensure!(consent.confirm(&question)?, "nothing was added");
        }
        self.candidate.claim_name(store, consent).await?;
        self.review.take_if(|_| self.candidate.is_fresh());
        let Some(review) = &self.review else {
            return self.offer(consent);
        };
        // Whoever names a file has chosen its version already.
        ensure!(
            !self.source.is_remote() || review.confirm("Update", consent)?,
            "nothing was added"
        );
        Ok(())
    }

    /// In an order that never has one plugin's file beside another's grants or state, for a running
    /// server or after a crash. What `amend` adds to the table is saved with the rest of it.
    pub async fn install(
        &mut self,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
        store: &Arc<dyn Store>,
        amend: impl FnOnce(&Listing, &mut ConfigEdit<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (name, candidate) = (&self.release.name, &mut self.candidate);
        let old = &candidate.existing;
        old.ensure_unchanged(home, edit.config())?;
        self.release.record(edit)?;
        candidate.apply(edit)?;
        let may_go_bare = home.project.is_none() && edit.config().plugin(name).prefix.is_none();
        if candidate.is_fresh() && self.source.is_stand_in(name) && may_go_bare {
            edit.set(name, "prefix", "")?;
        }
        if let Some(review) = &self.review {
            review.guard(edit)?;
        }
        amend(&self.release.listing, edit)?;

        candidate.draft.keep_secrets()?;
        if candidate.kind == Some(InstallKind::Update) {
            old.archive_and_replace(&self.release, home, edit)?;
        } else {
            let staged = self.release.stage(&self.release.new_file(home))?;
            installed::delete(&old.files)?;
            Archive::of(home, name).erase()?;
            store.erase(name.as_str()).await?;
            self.release.install(staged, home, edit)?;
        }
        if let Some((tokens, accounts)) =
            (candidate.tokens.take()).zip(Accounts::of(name, edit.config(), home, store))
        {
            accounts.account(&Caller::Local).keep(tokens).await?;
        }
        Ok(())
    }
}
