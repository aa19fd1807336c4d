//! What is already there under a name, and how it makes room for another version.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::installed::{self, Folder};
use super::release::Release;
use super::source;
use crate::config::{Config, ConfigEdit, Home, PluginConfig};
use crate::model::{Digest, PluginName};
use crate::sharing::pin;
use crate::sharing::previous::{Archive, Previous, Restrictions};

#[derive(PartialEq)]
pub struct Occupant {
    pub files: Vec<PathBuf>,
    pub config: Arc<PluginConfig>,
    max_bytes: u64,
}

impl Occupant {
    pub fn of(name: &PluginName, folder: &Folder, config: &Config) -> Self {
        Self {
            files: folder.files(name).to_vec(),
            config: config.plugin(name),
            max_bytes: config.limits.plugin_size,
        }
    }

    /// The file's content, unless `cubby.toml` records another digest.
    pub fn component(&self, home: &Home) -> Option<(Vec<u8>, Digest)> {
        let [file] = &self.files[..] else {
            return None;
        };
        let component = source::read(file, self.max_bytes).ok()?;
        let digest = Digest::of(&component);
        pin::covers(&self.config.pin, home, &digest).then_some((component, digest))
    }

    /// Whether all that `cubby.toml` says of [`Self::component`] holds.
    pub fn is_served(&self, home: &Home, (component, digest): &(Vec<u8>, Digest)) -> bool {
        pin::check(&self.config.pin, home, component, digest).is_ok()
    }

    /// What a person agreed to must be what is done.
    pub fn ensure_unchanged(
        &self,
        name: &PluginName,
        home: &Home,
        config: &Config,
    ) -> anyhow::Result<()> {
        ensure!(
            *self == Self::of(name, &Folder::read(home), config),
            "{name} was changed meanwhile: try again"
        );
        Ok(())
    }

    /// Where the next version goes. Files that would compete with it are deleted.
    pub fn vacate(&self, name: &PluginName, home: &Home) -> anyhow::Result<PathBuf> {
        if let [only] = &self.files[..] {
            return Ok(only.clone());
        }
        installed::delete(&self.files)?;
        Ok(installed::new_file(home, name))
    }

    /// Saves `edit`, which records `release`, and installs that. This version is kept for
    /// `cubby restore` first, so that a crash at any step loses neither. Gives whether it was.
    pub fn give_way(
        &self,
        release: &Release,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
    ) -> anyhow::Result<bool> {
        let name = &release.name;
        let archive = Archive::of(home, name);
        // Read anew, as the file may have been replaced while a person thought.
        let replaced = self
            .component(home)
            .filter(|(_, digest)| *digest != release.digest);
        let is_kept = replaced.is_some();
        if let Some((component, digest)) = replaced {
            let previous = Previous {
                source: self.config.source.clone(),
                digest,
                signature: self.config.pin.signature.clone(),
                restrictions: Restrictions::of(&self.config),
                successors_restrictions: Restrictions::of(&edit.config().plugin(name)),
            };
            let kept = archive.keep(previous, &component, &release.digest);
            kept.context("can't keep the version that is installed")?;
        }
        release.install(&self.vacate(name, home)?, edit)?;
        archive.prune(&release.digest)?;
        Ok(is_kept)
    }
}
