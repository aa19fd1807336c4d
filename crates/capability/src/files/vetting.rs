//! What may be moved, and where a link may lead.
//!
//! Calls run in parallel, in several processes, with no lock between a check and its act. That
//! is sound because a protected file or an outward link never moves, nor does a folder that holds
//! one: so no other call can swap it in for something that passed the check.

use std::collections::HashSet;

use rustix::fs::FileType;

use super::access::{Access, Place};
use super::entries::Entries;
use super::fault::{Denial, Denied, ErrorCode, FileError, Intent, Result};
use super::pace::Pace;
use super::path::{self, within};
use super::policy::Checked;
use super::sys::{self, Entry};

impl Access {
    /// Checks everything that would move, at its old place and at its new one.
    pub async fn vet_move(&self, from: &Checked, to: &Checked, kind: FileType) -> Result<()> {
        let changes_grant = !self.is_one_grant(from, to);
        // The refusal leaves out what was found: a hidden name is not for the plugin.
        let inside = |folder: &Checked, name: &str| {
            let checked = self.policy.check_entry(folder, name, Intent::Arrange);
            checked.map_err(|_| refuse(from, Denial::HoldsProtected))
        };
        let mut pending = vec![(from.clone(), to.clone(), kind, 0)];
        let mut linked = HashSet::new();
        let mut pace = Pace::new();
        while let Some((old, new, kind, depth)) = pending.pop() {
            if kind.is_symlink() {
                let target = Entry::at(old)?.read_link()?;
                if let Some(folder) = self.linked_folder(&new, &target, depth)?
                    && !within(folder.as_str(), to.as_str())
                    && linked.insert(folder.as_str().to_owned())
                {
                    pending.push((folder.clone(), folder, FileType::Directory, 0));
                }
            } else if kind.is_dir() {
                let mut entries = Entries::open(&old)?;
                while let Some(entry) = entries.read()? {
                    let name = entry
                        .name()
                        .to_str()
                        .or(Err(ErrorCode::IllegalByteSequence))?;
                    let (old, new) = (inside(&old, name)?, inside(&new, name)?);
                    if changes_grant || !entry.kind.is_file() {
                        pending.push((old, new, entry.kind, depth + 1));
                    }
                    pace.give_way().await;
                }
            } else if changes_grant && Entry::at(old)?.stat()?.st_nlink > 1 {
                // Its other name would go on giving access after this grant is revoked.
                return Err(refuse(&new, Denial::LinkAcrossGrants));
            }
            pace.give_way().await;
        }
        Ok(())
    }

    /// Checks a link that is about to be made.
    pub async fn vet_link(&self, link: &Checked, target: &str) -> Result<()> {
        let Some(folder) = self.linked_folder(link, target, 0)? else {
            return Ok(());
        };
        // A link gives all in a folder a new name, as a move does.
        match self.vet_move(&folder, &folder, FileType::Directory).await {
            Err(FileError::Denied(_)) => Err(refuse(link, Denial::HoldsProtected)),
            vetted => vetted,
        }
    }

    pub fn is_one_grant(&self, one: &Checked, other: &Checked) -> bool {
        self.grant_of(one) == self.grant_of(other)
    }

    fn grant_of(&self, path: &Checked) -> Option<&str> {
        let grant = self.policy.decide(path.as_str(), Intent::Write).ok()?;
        Some(grant.path())
    }

    /// Checks where a link would lead from `link`, which is `depth` names below what is made or
    /// moved. If that is to a folder, what the folder holds remains to be checked.
    fn linked_folder(&self, link: &Checked, target: &str, depth: usize) -> Result<Option<Checked>> {
        let stray = || refuse(link, Denial::StrayLink);
        // A link that never climbs out of what moves with it can't be aimed out by any move.
        let ups = path::names(target).take_while(|name| *name == "..").count();
        let climbs_later = path::names(target).skip(ups).any(|name| name == "..");
        if climbs_later || ups > depth.saturating_sub(1) {
            return Err(stray());
        }
        let place = Place {
            base: path::parent(link.as_str()),
            path: target,
        };
        let end = self.resolve(place, true)?;
        if !self.grant_of(link).is_some_and(|grant| within(&end, grant)) {
            return Err(stray());
        }
        let end = self.policy.check(end, Intent::Write).map_err(|_| stray())?;
        Ok(sys::is_folder(&end).then_some(end))
    }
}

pub fn refuse(path: &Checked, denial: Denial) -> FileError {
    Denied::new(path.as_str(), Intent::Arrange, denial).into()
}
