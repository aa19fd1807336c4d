//! What is already there under a name, and how it makes room for another version.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use cubby_config::{Config, ConfigEdit, Home, PluginConfig};
use cubby_model::{Digest, PluginName};
use cubby_platform::disk;
use cubby_sharing::lock::LockFile;
use cubby_sharing::pin;
use cubby_sharing::previous::{Archive, Previous, Restrictions};

use super::installed::{self, Folder};
use super::release::Release;
use super::{output, source};

#[derive(PartialEq)]
pub struct ExistingPlugin {
    name: PluginName,
    pub files: Vec<PathBuf>,
    pub config: Arc<PluginConfig>,
    max_bytes: u64,
}

impl ExistingPlugin {
    pub fn of(name: &PluginName, folder: &Folder, config: &Config) -> Self {
        Self {
            name: name.clone(),
            files: folder.files(name).to_vec(),
            config: config.plugin(name),
            max_bytes: config.limits.plugin_size,
        }
    }

    /// The file's content, unless `cubby.toml` records another digest.
    pub fn component(&self, home: &Home) -> Option<(Vec<u8>, Digest)> {
        self.file()
            .filter(|(_, digest)| pin::covers(&self.config.pin, home, digest))
    }

    /// There if it is a converted server, whose lock is intact.
    pub fn lock(&self, home: &Home) -> Option<LockFile> {
        installed::lock(home, &self.name, &self.config)
    }

    fn file(&self) -> Option<(Vec<u8>, Digest)> {
        let [file] = &self.files[..] else {
            return None;
        };
        let component = source::read(file, self.max_bytes).ok()?;
        let digest = Digest::of(&component);
        Some((component, digest))
    }

    /// Whether all that `cubby.toml` says of [`Self::component`] holds.
    pub fn is_served(&self, home: &Home, (component, digest): &(Vec<u8>, Digest)) -> bool {
        pin::check(&self.config.pin, home, component, digest).is_ok()
    }

    /// What a person agreed to must be what is done.
    pub fn ensure_unchanged(&self, home: &Home, config: &Config) -> anyhow::Result<()> {
        let name = &self.name;
        ensure!(
            *self == Self::of(name, &Folder::read(home), config),
            "{name} was changed meanwhile: try again"
        );
        Ok(())
    }

    /// Saves `edit`, and puts `release` in place of the file, or of all that compete for the name.
    pub fn replace_with(
        &self,
        release: &Release,
        home: &Home,
        edit: &mut ConfigEdit<'_>,
    ) -> anyhow::Result<()> {
        self.keep_unrecorded(release, home)
            .context("can't keep the file that is there")?;
        if let [only] = &self.files[..] {
            return release.install(release.stage(only)?, home, edit);
        }
        let staged = release.stage(&release.new_file(home))?;
        installed::delete(&self.files)?;
        release.install(staged, home, edit)
    }

    /// A file that `cubby.toml` does not record may be the only copy of a person's own build. It may
    /// also be a stranger's, so it is not kept for `cubby restore`.
    fn keep_unrecorded(&self, release: &Release, home: &Home) -> io::Result<()> {
        let is_unrecorded = |digest: &Digest| {
            *digest != release.digest && !pin::covers(&self.config.pin, home, digest)
        };
        if let Some((component, _)) = self.file().filter(|(_, digest)| is_unrecorded(digest)) {
            let copy = home.data.join(format!("replaced/{}.wasm", release.name));
            disk::write_private(&copy, &component)?;
            output::note(format_args!(
                "The file that was there is kept as {}",
                copy.display()
            ));
        }
        Ok(())
    }

    /// Saves `edit`, which records `release`, and installs that. This version is kept for
    /// `cubby restore` first, so that a crash at any step loses neither. Gives whether it was.
    pub fn archive_and_replace(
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
                lock: self.lock(home),
                restrictions: Restrictions::of(&self.config),
                successors_restrictions: Restrictions::of(&edit.config().plugin(name)),
            };
            let kept = archive.keep(previous, &component, &release.digest);
            kept.context("can't keep the version that is installed")?;
        }
        self.replace_with(release, home, edit)?;
        archive.prune(&release.digest)?;
        Ok(is_kept)
    }
}
