//! The entries of a folder that a plugin may see, one by one or all at once.

use std::ffi::CStr;

use cubby_platform::fs::{FileKind, ReadDir};

use super::descriptor::Descriptor;
use super::disk;
use super::error::{Denial, Intent, Result};
use super::filesystem::{Filesystem, GuestPath};
use super::policy::CheckedPath;
use super::quota::Permit;
use super::time_slice::TimeSlice;

pub struct Listing {
    folder: CheckedPath,
    entries: ReadDir,
    _permit: Permit,
}

pub struct ListedEntry {
    pub name: Box<str>,
    pub kind: FileKind,
    /// 0 unless it was asked for.
    pub size: u64,
}

impl Filesystem {
    pub fn open_listing(&self, folder: &Descriptor) -> Result<Listing> {
        let folder = self.readable(folder)?;
        Ok(Listing {
            _permit: self.quota.permit()?,
            entries: disk::read_folder(&folder)?,
            folder,
        })
    }

    pub fn next_entry(&self, listing: &mut Listing) -> Result<Option<(String, FileKind)>> {
        while let Some(entry) = listing.entries.read()? {
            if let Some(name) = self.visible_name(&listing.folder, entry.name()) {
                let (base, path) = (listing.folder.as_str(), name);
                self.note_found(GuestPath { base, path }, false, entry.id);
                return Ok(Some((name.to_owned(), entry.kind)));
            }
        }
        Ok(None)
    }

    /// A whole folder in the order of names, or `None` if that takes more than `memory` bytes.
    pub async fn list(
        &self,
        place: GuestPath<'_>,
        with_sizes: bool,
        memory: u64,
    ) -> Result<Option<Vec<ListedEntry>>> {
        let _permit = self.quota.permit()?;
        let (mut entries, folder) = self.at(place, true, Intent::Read, |folder| {
            Ok((disk::read_folder(&folder)?, folder))
        })?;
        let (mut all, mut bytes, mut slice) = (Vec::new(), 0, TimeSlice::start());
        while let Some(entry) = entries.read()? {
            if let Some(name) = self.visible_name(&folder, entry.name()) {
                bytes += (size_of::<ListedEntry>() + name.len()) as u64;
                if bytes > memory {
                    return Ok(None);
                }
                let size = with_sizes.then(|| self.size_of(&entries, folder.as_str(), name));
                let (name, kind, size) = (name.into(), entry.kind, size.flatten().unwrap_or(0));
                all.push(ListedEntry { name, kind, size });
            }
            slice.yield_if_over().await;
        }
        all.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(Some(all))
    }

    /// Of the entry `path` in the folder `base`, or of what it links to if the plugin may see that.
    fn size_of(&self, entries: &ReadDir, base: &str, path: &str) -> Option<u64> {
        let metadata = entries.metadata(path).ok()?;
        if metadata.kind != FileKind::Symlink {
            return Some(metadata.size);
        }
        Some(self.metadata_at(GuestPath { base, path }, true).ok()?.size)
    }

    /// `name`, if a listing shows it. The model is told of what is left out.
    fn visible_name<'a>(&self, folder: &CheckedPath, name: &'a CStr) -> Option<&'a str> {
        let withheld = match name.to_str() {
            Ok(name) => match self.policy.check_entry(folder, name, Intent::Read) {
                Ok(_) => return Some(name),
                Err(it) if matches!(it.denial, Denial::Secret | Denial::Hidden) => it.path,
                // Not even the number of other callers' folders is for this one.
                Err(_) => return None,
            },
            Err(_) => format!("{}/{name:?}", folder.as_str()),
        };
        self.quota.call_log.withheld(withheld);
        None
    }
}
