//! What may be moved, and where a link may lead.
//!
//! Calls run in parallel, in several processes, with no lock between a check and its act. That
//! is sound because a protected file or an outward link never moves, nor does a folder that holds
//! one: so no other call can swap it in for something that passed the check.

use std::collections::HashSet;

use cubby_platform::fs::FileKind;

use super::disk::{self, Entry};
use super::error::{Denial, Denied, ErrorCode, FileError, Intent, Result};
use super::filesystem::{Filesystem, GuestPath};
use super::path::{self, within};
use super::policy::CheckedPath;
use super::time_slice::TimeSlice;

impl Filesystem {
    /// Checks everything that would move, at its old place and at its new one.
    pub async fn check_move(
        &self,
        from: &CheckedPath,
        to: &CheckedPath,
        kind: FileKind,
    ) -> Result<()> {
        let changes_grant = !self.is_one_grant(from, to);
        // The refusal leaves out what was found: a hidden name is not for the plugin.
        let inside = |folder: &CheckedPath, name: &str| {
            let checked = self.policy.check_entry(folder, name, Intent::Arrange);
            checked.map_err(|_| refuse(from, Denial::HoldsProtected))
        };
        let mut pending = vec![(from.clone(), to.clone(), kind, 0)];
        let mut linked = HashSet::new();
        let mut slice = TimeSlice::start();
        while let Some((old, new, kind, depth)) = pending.pop() {
            if kind == FileKind::Symlink {
                let target = Entry::at(old)?.read_link()?;
                if let Some(folder) = self.linked_folder(&new, &target, depth)?
                    && !within(folder.as_str(), to.as_str())
                    && linked.insert(folder.as_str().to_owned())
                {
                    pending.push((folder.clone(), folder, FileKind::Directory, 0));
                }
            } else if kind == FileKind::Directory {
                let mut entries = disk::read_folder(&old)?;
                while let Some(entry) = entries.read()? {
                    let name = entry
                        .name()
                        .to_str()
                        .or(Err(ErrorCode::IllegalByteSequence))?;
                    let (old, new) = (inside(&old, name)?, inside(&new, name)?);
                    if changes_grant || entry.kind != FileKind::File {
                        pending.push((old, new, entry.kind, depth + 1));
                    }
                    slice.yield_if_over().await;
                }
            } else if changes_grant && Entry::at(old)?.metadata()?.link_count > 1 {
                // Its other name would go on giving access after this grant is revoked.
                return Err(refuse(&new, Denial::LinkAcrossGrants));
            }
            slice.yield_if_over().await;
        }
        Ok(())
    }

    /// Checks a link that is about to be made.
    pub async fn check_link(&self, link: &CheckedPath, target: &str) -> Result<()> {
        let Some(folder) = self.linked_folder(link, target, 0)? else {
            return Ok(());
        };
        // A link gives all in a folder a new name, as a move does.
        match self.check_move(&folder, &folder, FileKind::Directory).await {
            Err(FileError::Denied(_)) => Err(refuse(link, Denial::HoldsProtected)),
            checked => checked,
        }
    }

    pub fn is_one_grant(&self, one: &CheckedPath, other: &CheckedPath) -> bool {
        self.grant_of(one) == self.grant_of(other)
    }

    fn grant_of(&self, path: &CheckedPath) -> Option<&str> {
        let grant = self.policy.decide(path.as_str(), Intent::Write).ok()?;
        Some(grant.path())
    }

    /// Checks where a link would lead from `link`, which is `depth` names below what is made or
    /// moved. If that is to a folder, what the folder holds remains to be checked.
    fn linked_folder(
        &self,
        link: &CheckedPath,
        target: &str,
        depth: usize,
    ) -> Result<Option<CheckedPath>> {
        let stray = || refuse(link, Denial::StrayLink);
        // A link that never climbs out of what moves with it can't be aimed out by any move.
        let ups = path::names(target).take_while(|name| *name == "..").count();
        let climbs_later = path::names(target).skip(ups).any(|name| name == "..");
        if climbs_later || ups > depth.saturating_sub(1) {
            return Err(stray());
        }
        let place = GuestPath {
            base: path::parent(link.as_str()),
            path: target,
        };
        let end = self.resolve(place, true)?;
        if !self.grant_of(link).is_some_and(|grant| within(&end, grant)) {
            return Err(stray());
        }
        let end = self.policy.check(end, Intent::Write).map_err(|_| stray())?;
        Ok(disk::is_folder(&end).then_some(end))
    }
}

pub fn refuse(path: &CheckedPath, denial: Denial) -> FileError {
    Denied::new(path.as_str(), Intent::Arrange, denial).into()
}
