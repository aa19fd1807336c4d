//! Making, moving and removing names.

use cubby_platform::disk::DRAFT_PREFIX;
use rustix::fs::{self, AtFlags, Mode, Stat};

use super::access::{Access, Place};
use super::fault::{Denial, Denied, ErrorCode, FileError, Intent, Result};
use super::meter::ENTRY_BYTES;
use super::policy::Checked;
use super::sys::{self, Entry};
use super::vetting::refuse;

impl Access {
    pub fn create_folder(&self, place: Place<'_>) -> Result<()> {
        if self.lock_database(place)? {
            return Ok(());
        }
        let entry = match self.entry(place, Intent::Arrange) {
            // `mkdir -p` makes every folder on its way, and expects to hear that they exist.
            Err(fault) if self.is_known_folder(&fault) => return Err(ErrorCode::Exist.into()),
            entry => entry?,
        };
        self.meter.spend(ENTRY_BYTES, &entry.path)?;
        fs::mkdirat(&entry.folder, entry.name(), Mode::from_raw_mode(0o777))?;
        self.meter.changed(&entry.path);
        Ok(())
    }

    fn is_known_folder(&self, fault: &FileError) -> bool {
        let FileError::Denied(Denied { path, .. }) = fault else {
            return false;
        };
        match self.policy.check(path.clone(), Intent::Look) {
            Ok(visible) => sys::is_folder(&visible),
            Err(_) => self.policy.waypoint(path).is_some(),
        }
    }

    pub fn remove(&self, place: Place<'_>, flags: AtFlags) -> Result<()> {
        if flags == AtFlags::REMOVEDIR && self.unlock_database(place) {
            return Ok(());
        }
        let (entry, stat) = self.loose_entry(place)?;
        fs::unlinkat(&entry.folder, entry.name(), flags)?;
        self.note_gone(&entry, &stat);
        Ok(())
    }

    pub async fn symlink(&self, target: &str, place: Place<'_>) -> Result<()> {
        let link = self.entry(place, Intent::Arrange)?;
        self.require_unpinned(&link.path)?;
        // WASI forbids it, and it would outlast a move to another grant.
        if target.starts_with('/') {
            return Err(refuse(&link.path, Denial::StrayLink));
        }
        self.vet_link(&link.path, target).await?;
        self.meter
            .spend(ENTRY_BYTES + target.len() as u64, &link.path)?;
        fs::symlinkat(target, &link.folder, link.name())?;
        self.meter.changed(&link.path);
        Ok(())
    }

    pub async fn hard_link(&self, from: Place<'_>, to: Place<'_>) -> Result<()> {
        // The new name can be written, so the old one has to be writable too.
        let from = self.entry(from, Intent::Write)?;
        let to = self.entry(to, Intent::Arrange)?;
        self.require_unpinned(&from.path)?;
        self.require_unpinned(&to.path)?;
        if !self.is_one_grant(&from.path, &to.path) {
            return Err(refuse(&to.path, Denial::LinkAcrossGrants));
        }
        if sys::kind(&from.stat()?).is_symlink() {
            self.vet_link(&to.path, &from.read_link()?).await?;
        }
        self.meter.spend(ENTRY_BYTES, &to.path)?;
        fs::linkat(
            &from.folder,
            from.name(),
            &to.folder,
            to.name(),
            AtFlags::empty(),
        )?;
        self.meter.changed(&to.path);
        Ok(())
    }

    pub async fn rename(&self, from: Place<'_>, to: Place<'_>) -> Result<()> {
        let (from, stat) = self.loose_entry(from)?;
        let to = self.entry(to, Intent::Arrange)?;
        let kind = sys::kind(&stat);
        let replaces_grant = kind.is_file() && self.policy.is_grant(to.path.as_str());
        if !replaces_grant {
            self.require_unpinned(&to.path)?;
        }
        self.vet_move(&from.path, &to.path, kind).await?;
        if kind.is_file() {
            self.prepare_to_replace(&to, &from, &stat)?;
        }
        if replaces_grant {
            rename_regular_file(&from, &to)?;
        } else {
            fs::renameat(&from.folder, from.name(), &to.folder, to.name())?;
        }
        self.note_gone(&from, &stat);
        self.meter.changed(&to.path);
        self.unsynced.add(&to)?;
        self.unsynced.add(&from)
    }

    /// An entry that may leave its place. No way leads through a regular file, so a granted one may.
    fn loose_entry(&self, place: Place<'_>) -> Result<(Entry, Stat)> {
        let entry = self.entry(place, Intent::Arrange)?;
        let stat = entry.stat()?;
        if place.must_be_folder() && !sys::kind(&stat).is_dir() {
            return Err(ErrorCode::NotDirectory.into());
        }
        if !(sys::kind(&stat).is_file() && self.policy.is_grant(entry.path.as_str())) {
            self.require_unpinned(&entry.path)?;
        }
        Ok((entry, stat))
    }

    fn require_unpinned(&self, path: &Checked) -> Result<()> {
        if self.policy.is_pinned(path.as_str()) {
            return Err(refuse(path, Denial::Pinned));
        }
        Ok(())
    }
}

/// Goes by way of a name that no plugin can reach, where no other call can swap the file for a link.
fn rename_regular_file(from: &Entry, to: &Entry) -> Result<()> {
    let aside = format!("{DRAFT_PREFIX}{:016x}", fastrand::u64(..));
    fs::renameat(&from.folder, from.name(), &from.folder, &aside)?;
    let moved = match sys::stat_in(&from.folder, &aside) {
        Ok(stat) if sys::kind(&stat).is_file() => {
            fs::renameat(&from.folder, &aside, &to.folder, to.name()).map_err(FileError::from)
        }
        _ => Err(refuse(&to.path, Denial::Pinned)),
    };
    if moved.is_err() {
        fs::renameat(&from.folder, &aside, &from.folder, from.name())?;
    }
    moved
}
