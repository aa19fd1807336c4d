//! One version of a plugin that has passed every check, and is ready to be installed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use cubby_catalog::Catalog;
use cubby_config::{ConfigEdit, Home, Pin, TrustedKey};
use cubby_model::{Digest, Listing, PluginName, REMOTE_EXTENSION};
use cubby_sharing::Package;
use cubby_sharing::lock::{LockFile, Locks};
use cubby_sharing::signature::Signature;
use cubby_sharing::staged::Staged;

use super::failure::Hint;
use super::output;
use super::server::Build;
use super::source::Source;
use super::trial::{Conditions, Trial};

pub struct Release {
    pub name: PluginName,
    /// As `cubby.toml` is to record it.
    pub source: Option<String>,
    /// That of its lock if it has one, and else of its component.
    pub digest: Digest,
    pub listing: Arc<Listing>,
    pub conditions: Conditions,
    pub lock: Option<LockFile>,
    component: Vec<u8>,
    keys: Vec<TrustedKey>,
    signature: Option<String>,
}

impl Release {
    /// Nothing is compiled or run unless one of `keys`, if there are any, has signed it under the
    /// name that `source` has for it.
    pub async fn check(
        name: &PluginName,
        source: Option<&Source>,
        package: Package,
        keys: &[TrustedKey],
        trial: Trial<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Self> {
        let component = package.component;
        let mut signature = None;
        if !keys.is_empty() {
            let advice = "ask its author for a signed release, and which key to name in `keys`";
            let verified = Signature::verify(package.signature.as_deref(), &component, keys);
            let verified = verified.hint(advice)?;
            if let Some(source) = source {
                verified.check_name(&source.file_name()).hint(advice)?;
            }
            signature = Some(verified.text());
        }
        let (listing, conditions) = trial.run(name, &component, false, catalog).await?;
        Ok(Self {
            name: name.clone(),
            source: source.map(Source::to_string),
            digest: Digest::of(&component),
            listing,
            conditions,
            lock: None,
            component,
            keys: keys.to_vec(),
            signature,
        })
    }

    pub async fn converted(
        name: &PluginName,
        source: Option<String>,
        Build { component, lock }: Build,
        trial: Trial<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Self> {
        let (listing, conditions) = trial.run(name, &component, true, catalog).await?;
        Ok(Self {
            name: name.clone(),
            source,
            digest: lock.digest(),
            listing: with_version(listing, Some(&lock)),
            conditions,
            lock: Some(lock),
            component,
            keys: Vec::new(),
            signature: None,
        })
    }

    /// Such as "notes 1.2.0".
    pub fn title(&self) -> String {
        let title = format!("{} {}", self.name, self.listing.manifest.version);
        output::one_line(title.trim_end())
    }

    pub fn pin(&self) -> Pin {
        Pin {
            digest: Some(self.digest.clone()),
            keys: self.keys.clone(),
            signature: self.signature.clone(),
        }
    }

    pub fn record(&self, edit: &mut ConfigEdit<'_>) -> anyhow::Result<()> {
        if let Some(source) = &self.source
            && self.source != edit.config().plugin(&self.name).source
        {
            edit.set(&self.name, "source", source)?;
        }
        Ok(edit.pin(&self.name, &self.pin())?)
    }

    /// Where it goes if no file has its name yet.
    pub fn new_file(&self, home: &Home) -> PathBuf {
        let is_remote = self
            .conditions
            .as_ref()
            .is_some_and(|it| it.remote.is_some());
        let extension = if is_remote { REMOTE_EXTENSION } else { "wasm" };
        home.plugins.join(format!("{}.{extension}", self.name))
    }

    /// The step that takes time and room, and so comes before anything is given up for it.
    pub fn stage(&self, file: &Path) -> anyhow::Result<Staged> {
        Staged::write(file, &self.component)
            .with_context(|| format!("can't write {}", file.display()))
    }

    /// Saves `edit`, which records this release, and puts its file in place.
    pub fn install(
        &self,
        staged: Staged,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
    ) -> anyhow::Result<()> {
        let locks = Locks::of(home, &self.name);
        if let Some(lock) = &self.lock {
            let saved = locks.save(lock, &Digest::of(&self.component));
            saved.context("can't write its lock beside cubby.toml")?;
        }
        edit.save()?;
        let installed = staged.put_in_place();
        installed.with_context(|| format!("can't put the file of {} in place", self.name))?;
        let pruned = locks.prune(Some(&self.digest));
        pruned.context("can't delete its earlier lock")
    }
}

/// A server's own word on its version is often a number that its author never changed.
pub fn with_version(mut listing: Arc<Listing>, lock: Option<&LockFile>) -> Arc<Listing> {
    if let Some(file) = lock {
        let manifest = &mut Arc::make_mut(&mut listing).manifest;
        manifest.version.clone_from(&file.lock.version);
    }
    listing
}
