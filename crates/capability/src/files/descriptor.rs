//! What a guest's descriptors stand for, and how they are opened and looked at.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustix::fs::{self, AtFlags, OFlags, Stat, Timestamps};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, DescriptorStat, DescriptorType, MetadataHashValue, OpenFlags,
};

use super::access::{Access, Place};
use super::entries::Entries;
use super::fault::{ErrorCode, Intent, Result};
use super::meter::{ENTRY_BYTES, Slot};
use super::open_file::OpenFile;
use super::policy::Waypoint;
use super::replace::Claim;
use super::sys::{self, Entry, FileId};

pub enum Descriptor {
    File(Arc<OpenFile>),
    Folder(OpenFolder),
}

/// Stands for a real path, not for whatever folder was there when it was opened. So every use
/// is judged anew, and moving a folder carries no rights along.
pub struct OpenFolder {
    pub path: Arc<str>,
    /// Saves opening the folder again for the listing that nearly always follows.
    pub unread: Option<Entries>,
    _slot: Option<Slot>,
}

impl Descriptor {
    pub fn root() -> Self {
        Self::folder("/", None, None)
    }

    fn folder(path: &str, unread: Option<Entries>, slot: Option<Slot>) -> Self {
        Self::Folder(OpenFolder {
            path: path.into(),
            unread,
            _slot: slot,
        })
    }

    pub fn file(&self) -> Result<&Arc<OpenFile>> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    pub fn place<'a>(&'a self, path: &'a str) -> Result<Place<'a>> {
        match self {
            Self::File(_) => Err(ErrorCode::NotDirectory.into()),
            Self::Folder(folder) => Ok(Place {
                base: &folder.path,
                path,
            }),
        }
    }
}

/// What a guest learns of a path.
pub struct Facts {
    pub stat: DescriptorStat,
    pub id: FileId,
}

impl Facts {
    fn of(stat: &Stat) -> Self {
        Self {
            stat: sys::wasi_stat(stat),
            id: FileId::of(stat),
        }
    }

    /// Made up from the path alone: even a time would tell of what goes on in a folder.
    fn of_waypoint(path: &str, waypoint: Waypoint<'_>) -> Self {
        let (type_, size) = match waypoint {
            Waypoint::Folder => (DescriptorType::Directory, 0),
            Waypoint::Link(target) => (DescriptorType::SymbolicLink, target.len() as u64),
        };
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        Self {
            stat: DescriptorStat {
                type_,
                link_count: 1,
                size,
                data_access_timestamp: None,
                data_modification_timestamp: None,
                status_change_timestamp: None,
            },
            id: FileId {
                device: 0,
                inode: hasher.finish(),
            },
        }
    }
}

impl From<FileId> for MetadataHashValue {
    fn from(id: FileId) -> Self {
        // A guest's libc takes the lower half for the inode, and has no device.
        Self {
            lower: id.inode ^ id.device.rotate_left(40),
            upper: id.device,
        }
    }
}

impl Access {
    pub fn open(
        &self,
        place: Place<'_>,
        follow: bool,
        how: OpenFlags,
        mut flags: DescriptorFlags,
    ) -> Result<Descriptor> {
        let (os_flags, intent) = open_request(place, how, flags)?;
        if !flags.contains(DescriptorFlags::WRITE) {
            flags |= DescriptorFlags::READ;
        }
        let slot = self.meter.slot()?;
        let is_exclusive = intent == Intent::Arrange;
        let opened = self.at(place, follow && !is_exclusive, intent, |path| {
            if how.contains(OpenFlags::CREATE) {
                self.meter.spend(ENTRY_BYTES, &path)?;
            }
            Ok((sys::open(&path, os_flags, intent)?, path))
        });
        let ((fd, stat), path) = match opened {
            Ok(opened) => opened,
            Err(fault) => {
                return match self.waypoint(&fault) {
                    Some((path, Waypoint::Folder)) if !intent.writes() => {
                        Ok(Descriptor::folder(path, None, Some(slot)))
                    }
                    _ => Err(fault),
                };
            }
        };
        let (id, size) = (FileId::of(&stat), sys::size(&stat));
        if sys::kind(&stat).is_dir() {
            let entries = Entries::new(fd, id)?;
            return Ok(Descriptor::folder(path.as_str(), Some(entries), Some(slot)));
        }
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE) && size == 0 {
            let was_untouched = self.meter.changed(&path);
            if is_exclusive {
                let path = path.clone();
                *self.claim.lock() = Some(Claim {
                    id,
                    path,
                    was_untouched,
                });
            }
        }
        let file = OpenFile::new(fd.into(), path, flags, size, self.meter.clone(), slot);
        if how.contains(OpenFlags::CREATE) && size == 0 {
            self.databases.protect_journal(&file);
        }
        let file = Arc::new(file);
        self.databases.note_open(&file);
        Ok(Descriptor::File(file))
    }

    pub fn facts(&self, descriptor: &Descriptor) -> Result<Facts> {
        match descriptor {
            Descriptor::File(open) => Ok(Facts::of(&fs::fstat(&open.file)?)),
            Descriptor::Folder(_) => self.facts_at(descriptor.place(".")?, false),
        }
    }

    pub fn facts_at(&self, place: Place<'_>, follow: bool) -> Result<Facts> {
        let found = self.existing(place, follow, Intent::Look);
        found.map(|(_, stat)| Facts::of(&stat)).or_else(|fault| {
            let waypoint = self.waypoint(&fault);
            let facts = waypoint.map(|(path, waypoint)| Facts::of_waypoint(path, waypoint));
            facts.ok_or(fault)
        })
    }

    pub fn real_path(&self, place: Place<'_>) -> Result<String> {
        match self.existing(place, true, Intent::Look) {
            Ok((entry, _)) => Ok(entry.path.as_str().to_owned()),
            Err(fault) => match self.waypoint(&fault) {
                Some((path, _)) => Ok(path.to_owned()),
                None => Err(fault),
            },
        }
    }

    pub fn read_link(&self, place: Place<'_>) -> Result<String> {
        match self.entry(place, Intent::Look) {
            Ok(entry) => entry.read_link(),
            Err(fault) => match self.waypoint(&fault) {
                Some((_, Waypoint::Link(target))) => Ok(target.to_owned()),
                Some((_, Waypoint::Folder)) => Err(ErrorCode::Invalid.into()),
                None => Err(fault),
            },
        }
    }

    pub fn set_times(&self, descriptor: &Descriptor, times: &Timestamps) -> Result<()> {
        let Descriptor::File(open) = descriptor else {
            return self.set_times_at(descriptor.place(".")?, false, times);
        };
        // Unix lets a handle that was opened to read do this.
        let path = self
            .policy
            .check(open.path.as_str().to_owned(), Intent::Write)?;
        fs::futimens(&open.file, times)?;
        self.meter.changed(&path);
        Ok(())
    }

    pub fn set_times_at(&self, place: Place<'_>, follow: bool, times: &Timestamps) -> Result<()> {
        let (entry, _) = self.existing(place, follow, Intent::Write)?;
        fs::utimensat(
            &entry.folder,
            entry.name(),
            times,
            AtFlags::SYMLINK_NOFOLLOW,
        )?;
        self.meter.changed(&entry.path);
        Ok(())
    }

    fn existing(&self, place: Place<'_>, follow: bool, intent: Intent) -> Result<(Entry, Stat)> {
        let follow = follow || place.must_be_folder();
        self.at(place, follow, intent, |path| {
            let entry = Entry::at(path)?;
            let stat = entry.stat()?;
            if follow && sys::kind(&stat).is_symlink() {
                Err(ErrorCode::Loop.into())
            } else if place.must_be_folder() && !sys::kind(&stat).is_dir() {
                Err(ErrorCode::NotDirectory.into())
            } else {
                Ok((entry, stat))
            }
        })
    }
}

/// What to ask of the system for a guest's `open-at`, and what of the policy.
fn open_request(
    place: Place<'_>,
    how: OpenFlags,
    flags: DescriptorFlags,
) -> Result<(OFlags, Intent)> {
    // A plugin asks for this with `sync`.
    let synchronous = DescriptorFlags::FILE_INTEGRITY_SYNC
        | DescriptorFlags::DATA_INTEGRITY_SYNC
        | DescriptorFlags::REQUESTED_WRITE_SYNC;
    if flags.intersects(synchronous) {
        return Err(ErrorCode::Unsupported.into());
    }
    let creates = how.contains(OpenFlags::CREATE);
    let is_exclusive = creates && how.contains(OpenFlags::EXCLUSIVE);
    let truncates = how.contains(OpenFlags::TRUNCATE);
    let writes = creates || truncates || flags.contains(DescriptorFlags::WRITE);
    let is_folder = how.contains(OpenFlags::DIRECTORY) || place.must_be_folder();
    if writes && is_folder {
        return Err(ErrorCode::IsDirectory.into());
    }
    let reads = flags.contains(DescriptorFlags::READ) || !flags.contains(DescriptorFlags::WRITE);
    let mut os_flags = match (reads, writes) {
        (true, true) => OFlags::RDWR,
        (false, true) => OFlags::WRONLY,
        (_, false) => OFlags::RDONLY,
    };
    os_flags.set(OFlags::CREATE, creates);
    os_flags.set(OFlags::EXCL, is_exclusive);
    os_flags.set(OFlags::TRUNC, truncates);
    os_flags.set(OFlags::DIRECTORY, is_folder);
    let intent = match (is_exclusive, writes) {
        (true, _) => Intent::Arrange,
        (false, true) => Intent::Write,
        (false, false) => Intent::Read,
    };
    Ok((os_flags, intent))
}
