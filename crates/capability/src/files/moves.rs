//! Making, moving and removing names.

use cubby_platform::disk::DRAFT_PREFIX;
use cubby_platform::fs::{FileKind, Metadata};

use super::disk::{self, Entry};
use super::error::{Denial, Denied, ErrorCode, FileError, Intent, Result};
use super::filesystem::{Filesystem, GuestPath};
use super::move_checks::refuse;
use super::policy::CheckedPath;
use super::quota::ENTRY_BYTES;

impl Filesystem {
    pub fn create_folder(&self, place: GuestPath<'_>) -> Result<()> {
        if self.lock_database(place)? {
            return Ok(());
        }
        let entry = match self.entry(place, Intent::Arrange) {
            // `mkdir -p` makes every folder on its way, and expects to hear that they exist.
            Err(error) if self.is_known_folder(&error) => return Err(ErrorCode::Exist.into()),
            entry => entry?,
        };
        self.quota.spend(ENTRY_BYTES, &entry.path)?;
        entry.folder.create_dir(entry.name())?;
        self.quota.changed(&entry.path);
        Ok(())
    }

    fn is_known_folder(&self, error: &FileError) -> bool {
        let FileError::Denied(Denied { path, .. }) = error else {
            return false;
        };
        match self.policy.check(path.clone(), Intent::Look) {
            Ok(visible) => disk::is_folder(&visible),
            Err(_) => self.policy.ancestor(path).is_some(),
        }
    }

    pub fn remove(&self, place: GuestPath<'_>, is_folder: bool) -> Result<()> {
        if is_folder && self.unlock_database(place) {
            return Ok(());
        }
        let (entry, stat) = self.movable_entry(place)?;
        entry.folder.remove(entry.name(), is_folder)?;
        self.note_gone(&entry, &stat);
        Ok(())
    }

    pub async fn symlink(&self, target: &str, place: GuestPath<'_>) -> Result<()> {
        let link = self.entry(place, Intent::Arrange)?;
        self.require_unpinned(&link.path)?;
        // WASI forbids it, and it would outlast a move to another grant.
        if target.starts_with('/') {
            return Err(refuse(&link.path, Denial::StrayLink));
        }
        self.check_link(&link.path, target).await?;
        self.quota
            .spend(ENTRY_BYTES + target.len() as u64, &link.path)?;
        link.folder.symlink(link.name(), target)?;
        self.quota.changed(&link.path);
        Ok(())
    }

    pub async fn hard_link(&self, from: GuestPath<'_>, to: GuestPath<'_>) -> Result<()> {
        // The new name can be written, so the old one has to be writable too.
        let from = self.entry(from, Intent::Write)?;
        let to = self.entry(to, Intent::Arrange)?;
        self.require_unpinned(&from.path)?;
        self.require_unpinned(&to.path)?;
        if !self.is_one_grant(&from.path, &to.path) {
            return Err(refuse(&to.path, Denial::LinkAcrossGrants));
        }
        if from.metadata()?.kind == FileKind::Symlink {
            self.check_link(&to.path, &from.read_link()?).await?;
        }
        self.quota.spend(ENTRY_BYTES, &to.path)?;
        from.folder.hard_link(from.name(), &to.folder, to.name())?;
        self.quota.changed(&to.path);
        Ok(())
    }

    pub async fn rename(&self, from: GuestPath<'_>, to: GuestPath<'_>) -> Result<()> {
        let (from, stat) = self.movable_entry(from)?;
        let to = self.entry(to, Intent::Arrange)?;
        let is_file = stat.kind == FileKind::File;
        let replaces_grant = is_file && self.policy.is_grant(to.path.as_str());
        if !replaces_grant {
            self.require_unpinned(&to.path)?;
        }
        self.check_move(&from.path, &to.path, stat.kind).await?;
        if is_file {
            self.prepare_to_replace(&to, &from, &stat)?;
        }
        if replaces_grant {
            rename_regular_file(&from, &to)?;
        } else {
            from.folder.rename(from.name(), &to.folder, to.name())?;
        }
        self.note_gone(&from, &stat);
        self.quota.changed(&to.path);
        self.unsynced.add(&to.folder)?;
        Ok(self.unsynced.add(&from.folder)?)
    }

    /// An entry that may leave its place. No way leads through a regular file, so a granted one may.
    fn movable_entry(&self, place: GuestPath<'_>) -> Result<(Entry, Metadata)> {
        let entry = self.entry(place, Intent::Arrange)?;
        let stat = entry.metadata()?;
        if place.must_be_folder() && stat.kind != FileKind::Directory {
            return Err(ErrorCode::NotDirectory.into());
        }
        if !(stat.kind == FileKind::File && self.policy.is_grant(entry.path.as_str())) {
            self.require_unpinned(&entry.path)?;
        }
        Ok((entry, stat))
    }

    fn require_unpinned(&self, path: &CheckedPath) -> Result<()> {
        if self.policy.is_pinned(path.as_str()) {
            return Err(refuse(path, Denial::Pinned));
        }
        Ok(())
    }
}

/// Goes by way of a name that no plugin can reach, where no other call can swap the file for a link.
fn rename_regular_file(from: &Entry, to: &Entry) -> Result<()> {
    let aside = format!("{DRAFT_PREFIX}{:016x}", fastrand::u64(..));
    from.folder.rename(from.name(), &from.folder, &aside)?;
    let moved = match from.folder.metadata(&aside) {
        Ok(stat) if stat.kind == FileKind::File => {
            let renamed = from.folder.rename(&aside, &to.folder, to.name());
            renamed.map_err(FileError::from)
        }
        _ => Err(refuse(&to.path, Denial::Pinned)),
    };
    if moved.is_err() {
        from.folder.rename(&aside, &from.folder, from.name())?;
    }
    moved
}
