//! Making, moving and removing names.

use std::os::fd::OwnedFd;

use rustix::fs::{self, AtFlags, Mode, OFlags, Stat};

use super::access::{Access, Place};
use super::fault::{Denial, Denied, ErrorCode, Fault, Intent, Result};
use super::meter::ENTRY_BYTES;
use super::policy::Checked;
use super::sys::{self, Entry, FileId};
use super::vetting::refuse;
use crate::disk::DRAFT_PREFIX;
use crate::executor;

/// A file that a call has replaced. Freeing its blocks takes longer than all the rest of the call, so
/// that waits until this is dropped, and is then done on another thread.
pub struct Leftover(Option<OwnedFd>);

impl Drop for Leftover {
    fn drop(&mut self) {
        if let Some(file) = self.0.take() {
            executor::handle().spawn_blocking(|| drop(file));
        }
    }
}

impl Access {
    pub fn create_folder(&self, place: Place<'_>) -> Result<()> {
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

    fn is_known_folder(&self, fault: &Fault) -> bool {
        let Fault::Denied(Denied { path, .. }) = fault else {
            return false;
        };
        match self.policy.check(path.clone(), Intent::Look) {
            Ok(visible) => sys::is_folder(&visible),
            Err(_) => self.policy.waypoint(path).is_some(),
        }
    }

    pub fn remove(&self, place: Place<'_>, flags: AtFlags) -> Result<()> {
        let (entry, _) = self.loose_entry(place)?;
        fs::unlinkat(&entry.folder, entry.name(), flags)?;
        self.meter.changed(&entry.path);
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
        if kind.is_file()
            && let Ok(old_stat) = to.stat()
        {
            self.carry_mode(&old_stat, &from, &stat)?;
            if old_stat.st_blocks > 0 {
                // Once a call, so that none pile up.
                self.leftover
                    .lock()
                    .get_or_insert_with(|| Leftover(to.hold()));
            }
        }
        if replaces_grant {
            rename_regular_file(&from, &to)?;
        } else {
            fs::renameat(&from.folder, from.name(), &to.folder, to.name())?;
        }
        self.meter.changed(&from.path);
        self.meter.changed(&to.path);
        Ok(())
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

    /// WASI has no `chmod`, so without this an atomic write would reset a file's mode.
    fn carry_mode(&self, old_stat: &Stat, new: &Entry, new_stat: &Stat) -> Result<()> {
        let mode = |stat: &Stat| Mode::from_raw_mode(stat.st_mode & 0o777);
        // An empty file that this call has just made only holds the name for a move.
        let is_placeholder =
            old_stat.st_size == 0 && *self.claimed.lock() == Some(FileId::of(old_stat));
        // Across file systems the rename will fail, and must leave the file as it was.
        let is_replaced = sys::kind(old_stat).is_file() && old_stat.st_dev == new_stat.st_dev;
        if is_replaced && !is_placeholder && mode(old_stat) != mode(new_stat) {
            let (file, _) = sys::open(&new.path, OFlags::RDONLY, Intent::Write)?;
            fs::fchmod(file, mode(old_stat))?;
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
            fs::renameat(&from.folder, &aside, &to.folder, to.name()).map_err(Fault::from)
        }
        _ => Err(refuse(&to.path, Denial::Pinned)),
    };
    if moved.is_err() {
        fs::renameat(&from.folder, &aside, &from.folder, from.name())?;
    }
    moved
}
