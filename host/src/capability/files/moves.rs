//! Making, moving and removing names.
//!
//! Calls run in parallel, in several processes, with no lock between a check and its act. That
//! is sound because what is protected never moves, nor does a folder that holds it: so no other
//! call can swap it in for something that passed the check.

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};

use super::access::{Access, Place};
use super::entries::Entries;
use super::fault::{Denial, Denied, ErrorCode, Fault, Intent, Result};
use super::meter::ENTRY_BYTES;
use super::path::{self, within};
use super::policy::Checked;
use super::sys::{self, Entry, FileId};
use crate::disk::DRAFT_PREFIX;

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
            Ok(visible) => Entry::at(visible)
                .and_then(|entry| entry.stat())
                .is_ok_and(|stat| sys::kind(&stat).is_dir()),
            Err(_) => self.policy.waypoint(path).is_some(),
        }
    }

    pub fn remove(&self, place: Place<'_>, flags: AtFlags) -> Result<()> {
        let (entry, _) = self.loose_entry(place)?;
        fs::unlinkat(&entry.folder, entry.name(), flags)?;
        self.meter.changed(&entry.path);
        Ok(())
    }

    pub fn symlink(&self, target: &str, place: Place<'_>) -> Result<()> {
        let link = self.entry(place, Intent::Arrange)?;
        self.require_unpinned(&link.path)?;
        // WASI forbids it, and it would outlast a move to another grant.
        if target.starts_with('/') {
            return Err(refuse(&link.path, Denial::StrayLink));
        }
        self.vet_link(&link.path, target, 0)?;
        self.meter
            .spend(ENTRY_BYTES + target.len() as u64, &link.path)?;
        fs::symlinkat(target, &link.folder, link.name())?;
        self.meter.changed(&link.path);
        Ok(())
    }

    pub fn hard_link(&self, from: Place<'_>, to: Place<'_>) -> Result<()> {
        // The new name can be written, so the old one has to be writable too.
        let from = self.entry(from, Intent::Write)?;
        let to = self.entry(to, Intent::Arrange)?;
        self.require_unpinned(&from.path)?;
        self.require_unpinned(&to.path)?;
        if !self.is_one_grant(&from.path, &to.path) {
            return Err(refuse(&to.path, Denial::LinkAcrossGrants));
        }
        if sys::kind(&from.stat()?).is_symlink() {
            self.vet_link(&to.path, &from.read_link()?, 0)?;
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
            self.carry_mode(&to, &from, &stat)?;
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

    fn is_one_grant(&self, one: &Checked, other: &Checked) -> bool {
        let grant = |path: &Checked| {
            let grant = self.policy.decide(path.as_str(), Intent::Write);
            grant.map(|grant| grant.path())
        };
        grant(one) == grant(other)
    }

    /// Checks everything that would move, at its old place and at its new one.
    async fn vet_move(&self, from: &Checked, to: &Checked, kind: FileType) -> Result<()> {
        let changes_grant = !self.is_one_grant(from, to);
        // Names a folder's own path only: those of hidden things in it are not for the plugin.
        let inside = |folder: &Checked, name: &str| {
            let path = path::join(folder.as_str(), name);
            let checked = self.policy.check(path, Intent::Arrange);
            checked.map_err(|_| refuse(from, Denial::HoldsProtected))
        };
        let mut pending = vec![(from.clone(), to.clone(), kind, 0)];
        let mut steps = 0;
        while let Some((old, new, kind, depth)) = pending.pop() {
            if kind.is_symlink() {
                self.vet_link(&new, &Entry::at(old)?.read_link()?, depth)?;
            } else if kind.is_dir() {
                let mut entries = Entries::open(&old)?;
                while let Some(entry) = entries.read()? {
                    let name = entry.name.ok_or(ErrorCode::IllegalByteSequence)?;
                    let (old, new) = (inside(&old, &name)?, inside(&new, &name)?);
                    if changes_grant || !entry.kind.is_file() {
                        pending.push((old, new, entry.kind, depth + 1));
                    }
                    take_turns(&mut steps).await;
                }
            } else if changes_grant && Entry::at(old)?.stat()?.st_nlink > 1 {
                // Its other name would go on giving access after this grant is revoked.
                return Err(refuse(&new, Denial::LinkAcrossGrants));
            }
            take_turns(&mut steps).await;
        }
        Ok(())
    }

    /// Checks a link that is about to be at `link`, `depth` names below what is made or moved.
    ///
    /// A link that never climbs out of what moves with it can't be aimed elsewhere by any
    /// sequence of moves, whatever their timing.
    fn vet_link(&self, link: &Checked, target: &str, depth: usize) -> Result<()> {
        let ups = path::names(target).take_while(|name| *name == "..").count();
        let climbs_later = path::names(target).skip(ups).any(|name| name == "..");
        if climbs_later || ups > depth.saturating_sub(1) {
            return Err(refuse(link, Denial::StrayLink));
        }
        let place = Place {
            base: path::parent(link.as_str()),
            path: target,
        };
        let end = self.resolve(place, true)?;
        let grant = self.policy.decide(link.as_str(), Intent::Write);
        let stays_inside = grant.is_ok_and(|grant| within(&end, grant.path()));
        if !stays_inside || self.policy.decide(&end, Intent::Write).is_err() {
            return Err(refuse(link, Denial::StrayLink));
        }
        Ok(())
    }

    /// WASI has no `chmod`, so without this an atomic write would reset a file's mode.
    fn carry_mode(&self, replaced: &Entry, new: &Entry, new_stat: &Stat) -> Result<()> {
        let mode = |stat: &Stat| Mode::from_raw_mode(stat.st_mode & 0o777);
        let Ok(old_stat) = replaced.stat() else {
            return Ok(());
        };
        // An empty file that this call has just made only holds the name for a move.
        let is_placeholder =
            old_stat.st_size == 0 && *self.claimed.lock() == Some(FileId::of(&old_stat));
        if sys::kind(&old_stat).is_file() && !is_placeholder && mode(&old_stat) != mode(new_stat) {
            let (file, _) = sys::open(&new.path, OFlags::RDONLY, Intent::Write)?;
            fs::fchmod(file, mode(&old_stat))?;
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

/// Lets other calls run, and this one time out, during a long walk.
async fn take_turns(steps: &mut usize) {
    const STEPS_PER_TURN: usize = 512;

    *steps += 1;
    if steps.is_multiple_of(STEPS_PER_TURN) {
        tokio::task::yield_now().await;
    }
}

fn refuse(path: &Checked, denial: Denial) -> Fault {
    Denied::new(path.as_str(), Intent::Arrange, denial).into()
}
