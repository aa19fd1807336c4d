//! A plugin that has been checked, and what is to be done for it.

mod grants;
mod summary;

use std::sync::Arc;

use std::collections::BTreeSet;

use anyhow::ensure;
use cubby_catalog::Catalog;
use cubby_config::{ConfigEdit, Grant, Home, SecretName, Secrets, TrustedKey};
use cubby_model::PluginName;
use cubby_sharing::previous::Archive;
use cubby_store::Store;

pub use self::grants::distribute;
use super::install_kind::InstallKind;
use super::offer::NewSecret;
use crate::cli::ask::Consent;
use crate::cli::existing::ExistingPlugin;
use crate::cli::release::Release;
use crate::cli::review::Review;
use crate::cli::source::Source;
use crate::cli::{installed, output};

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
    existing: ExistingPlugin,
    /// Whether the plugin that has the name is this one, in whichever version.
    is_same_plugin: bool,
    /// There if that version is another, and this one is not the user's own.
    review: Option<Review>,
    kind: InstallKind,
    grants: Vec<Grant>,
    secrets: Vec<NewSecret>,
}

impl Plan {
    /// With no `keys`, those that `cubby.toml` names for the plugin hold.
    pub async fn new(
        name: PluginName,
        source: Source,
        author: Author,
        keys: &[TrustedKey],
        folder: &installed::Folder,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Self> {
        let home = catalog.home();
        let existing = ExistingPlugin::of(&name, folder, &catalog.snapshot().config);
        let (recorded, pin) = (existing.config.source.as_deref(), &existing.config.pin);
        let keys = if keys.is_empty() { &pin.keys } else { keys };
        let release = Release::latest(&name, &source, keys, catalog).await?;

        let (component, installed) = existing.component(home).unzip();
        let has_same_source = recorded.is_some_and(|it| source.is_same_plugin(it, home));
        let known = installed.as_ref().or(pin.digest.as_ref());
        let mut review = None;
        if has_same_source
            && author == Author::Anyone
            && known.is_some_and(|known| *known != release.digest)
        {
            let review = review.insert(Review::new(&existing, component, &release, catalog).await);
            if source.is_remote() && recorded == release.source.as_deref() {
                review.refuse_downgrade()?;
            }
        }
        Ok(Self {
            is_same_plugin: has_same_source || installed.as_ref() == Some(&release.digest),
            kind: InstallKind::Fresh,
            grants: Vec::new(),
            secrets: Vec::new(),
            source,
            release,
            existing,
            review,
        })
    }

    /// Asks all that there is to ask, and changes nothing. `taken` is as in [`super::offer::Offer`].
    pub async fn settle(
        &mut self,
        store: &dyn Store,
        consent: &Consent,
        taken: &mut BTreeSet<SecretName>,
    ) -> anyhow::Result<()> {
        let (name, old) = (&self.release.name, &self.existing);
        let (old_keys, keys) = (&old.config.pin.keys, self.release.pin().keys);
        if !old_keys.is_empty() && *old_keys != keys {
            let (old_keys, keys) = (output::list(old_keys), output::list(keys));
            let question = format!("{name} must be signed by {old_keys}. Trust {keys} instead?");
            ensure!(consent.confirm(&question)?, "nothing was added");
        }
        self.kind = InstallKind::of(name, old, self.is_same_plugin, store, consent).await?;
        self.review.take_if(|_| self.kind == InstallKind::Fresh);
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

    /// In an order that never has one plugin's file beside another's grants or state, for a running
    /// server or after a crash.
    pub async fn install(
        &self,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
        store: &dyn Store,
    ) -> anyhow::Result<()> {
        let (name, old) = (&self.release.name, &self.existing);
        old.ensure_unchanged(name, home, edit.config())?;
        if self.kind == InstallKind::Fresh {
            edit.revoke_all(name, &old.config.grants())?;
            // With another's prefix, it could pose as that one.
            if !old.files.is_empty() || (old.config.source.is_some() && !self.is_same_plugin) {
                edit.unset(name, "prefix")?;
            }
        }
        self.release.record(edit)?;
        let has_prefix = edit.config().plugin(name).prefix.is_some();
        if self.kind == InstallKind::Fresh && self.source.is_stand_in(name) && !has_prefix {
            edit.set(name, "prefix", "")?;
        }
        edit.grant_all(name, &self.grants)?;
        if let Some(review) = &self.review {
            review.guard(edit)?;
        }

        for NewSecret { name, value } in &self.secrets {
            value
                .iter()
                .try_for_each(|value| Secrets::of(home).set(name, value))?;
        }
        if self.kind == InstallKind::Update {
            return old.archive_and_replace(&self.release, home, edit).map(drop);
        }
        let staged = self.release.stage(&installed::new_file(home, name))?;
        installed::delete(&old.files)?;
        Archive::of(home, name).erase()?;
        store.erase(name.as_str()).await?;
        self.release.install(staged, edit)
    }
}
