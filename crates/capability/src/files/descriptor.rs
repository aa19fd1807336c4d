//! What a guest's descriptors stand for, and how they are opened and looked at.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cubby_platform::fs::{self, FileId, FileKind, Metadata, OpenOptions, Times};

use super::disk::{self, Entry};
use super::error::{ErrorCode, Intent, Result};
use super::filesystem::{Filesystem, GuestPath};
use super::open_file::OpenFile;
use super::policy::{Ancestor, CheckedPath};
use super::quota::{ENTRY_BYTES, Permit};
use super::replace::NewFile;

pub enum Descriptor {
    File(Arc<OpenFile>),
    /// Stands for a real path, not for whatever folder was there when it was opened. So every use
    /// is checked anew, and moving a folder carries no rights along.
    Folder {
        path: String,
        _permit: Option<Permit>,
    },
}

impl Descriptor {
    pub fn root() -> Self {
        Self::folder("/", None)
    }

    fn folder(path: &str, permit: Option<Permit>) -> Self {
        let path = path.to_owned();
        Self::Folder {
            path,
            _permit: permit,
        }
    }

    pub fn file(&self) -> Result<&Arc<OpenFile>> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder { .. } => Err(ErrorCode::IsDirectory.into()),
        }
    }

    pub fn place<'a>(&'a self, path: &'a str) -> Result<GuestPath<'a>> {
        match self {
            Self::File(_) => Err(ErrorCode::NotDirectory.into()),
            Self::Folder { path: base, .. } => Ok(GuestPath { base, path }),
        }
    }
}

/// What a listing or a `stat` found, until the next path is used. A guest's libc asks for its id
/// next, which would take three more system calls for each entry of a folder.
pub struct LastFound {
    base: String,
    path: String,
    follow: bool,
    id: FileId,
}

impl Filesystem {
    pub fn open(
        &self,
        place: GuestPath<'_>,
        follow: bool,
        mut options: OpenOptions,
    ) -> Result<Descriptor> {
        options.directory |= place.must_be_folder();
        let intent = match (options.is_exclusive(), options.may_change()) {
            (_, true) if options.directory => return Err(ErrorCode::IsDirectory.into()),
            (true, _) => Intent::Arrange,
            (false, true) => Intent::Write,
            (false, false) => Intent::Read,
        };
        let permit = self.quota.permit()?;
        let opened = self.at(place, follow && !options.is_exclusive(), intent, |path| {
            if options.create {
                self.quota.spend(ENTRY_BYTES, &path)?;
            }
            Ok((disk::open(&path, options, intent)?, path))
        });
        let ((file, Metadata { kind, id, size, .. }), path) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                return match self.ancestor(&error) {
                    Some((path, Ancestor::Folder)) if !intent.writes() => {
                        Ok(Descriptor::folder(path, Some(permit)))
                    }
                    _ => Err(error),
                };
            }
        };
        if kind == FileKind::Directory {
            return Ok(Descriptor::folder(path.as_str(), Some(permit)));
        }
        if (options.create || options.truncate) && size == 0 {
            let was_untouched = self.quota.changed(&path);
            if options.is_exclusive() {
                let path = path.clone();
                *self.new_file.lock() = Some(NewFile {
                    id,
                    path,
                    was_untouched,
                });
            }
        }
        let file = OpenFile::new(file, path, options, size, self.quota.clone(), permit);
        if options.create && size == 0 {
            self.databases.protect_journal(&file);
        }
        let file = Arc::new(file);
        self.databases.note_open(&file);
        Ok(Descriptor::File(file))
    }

    pub fn metadata(&self, descriptor: &Descriptor) -> Result<Metadata> {
        match descriptor {
            Descriptor::File(open) => Ok(Metadata::of(&open.file)?),
            folder => self.metadata_at(folder.place(".")?, false),
        }
    }

    pub fn metadata_at(&self, place: GuestPath<'_>, follow: bool) -> Result<Metadata> {
        match self.existing(place, follow, Intent::Look) {
            Ok((_, metadata)) => Ok(metadata),
            Err(error) => self.ancestor(&error).map(made_up).ok_or(error),
        }
    }

    pub fn note_found(&self, place: GuestPath<'_>, follow: bool, id: FileId) {
        let (base, path) = (place.base.to_owned(), place.path.to_owned());
        *self.last_found.lock() = Some(LastFound {
            base,
            path,
            follow,
            id,
        });
    }

    pub fn id_at(&self, place: GuestPath<'_>, follow: bool) -> Result<FileId> {
        let is_it = |it: &LastFound| (&*it.base, &*it.path) == (place.base, place.path);
        let last = self.last_found.lock().take().filter(is_it);
        match last.filter(|last| last.follow == follow) {
            Some(last) => Ok(last.id),
            None => Ok(self.metadata_at(place, follow)?.id),
        }
    }

    pub fn real_path(&self, place: GuestPath<'_>) -> Result<String> {
        match self.existing(place, true, Intent::Look) {
            Ok((entry, _)) => Ok(entry.path.as_str().to_owned()),
            Err(error) => self.ancestor(&error).map(|it| it.0.to_owned()).ok_or(error),
        }
    }

    pub fn read_link(&self, place: GuestPath<'_>) -> Result<String> {
        match self.entry(place, Intent::Look) {
            Ok(entry) => entry.read_link(),
            Err(error) => match self.ancestor(&error) {
                Some((_, Ancestor::Link(target))) => Ok(target.to_owned()),
                Some((_, Ancestor::Folder)) => Err(ErrorCode::Invalid.into()),
                None => Err(error),
            },
        }
    }

    pub fn sync(&self, descriptor: &Descriptor) -> Result<()> {
        Ok(match descriptor {
            Descriptor::File(open) => fs::sync(&open.file),
            folder => fs::sync(&disk::open_folder(&self.readable(folder)?)?.0),
        }?)
    }

    /// The path of an open folder, if it may be read now.
    pub fn readable(&self, folder: &Descriptor) -> Result<CheckedPath> {
        let path = folder.place(".")?.base.to_owned();
        Ok(self.policy.check(path, Intent::Read)?)
    }

    pub fn set_times(&self, descriptor: &Descriptor, times: &Times) -> Result<()> {
        let Descriptor::File(open) = descriptor else {
            return self.set_times_at(descriptor.place(".")?, false, times);
        };
        // Unix lets a handle that was opened to read do this.
        let path = open.path.as_str().to_owned();
        let path = self.policy.check(path, Intent::Write)?;
        fs::set_times(&open.file, times)?;
        self.quota.changed(&path);
        Ok(())
    }

    pub fn set_times_at(&self, place: GuestPath<'_>, follow: bool, times: &Times) -> Result<()> {
        let (entry, _) = self.existing(place, follow, Intent::Write)?;
        entry.folder.set_times(entry.name(), times)?;
        self.quota.changed(&entry.path);
        Ok(())
    }

    fn existing(
        &self,
        at: GuestPath<'_>,
        follow: bool,
        intent: Intent,
    ) -> Result<(Entry, Metadata)> {
        let follow = follow || at.must_be_folder();
        self.at(at, follow, intent, |path| {
            let entry = Entry::at(path)?;
            let metadata = entry.metadata()?;
            if follow && metadata.kind == FileKind::Symlink {
                Err(ErrorCode::Loop.into())
            } else if at.must_be_folder() && metadata.kind != FileKind::Directory {
                Err(ErrorCode::NotDirectory.into())
            } else {
                Ok((entry, metadata))
            }
        })
    }
}

/// From the path alone: even a time would tell of what goes on in a folder.
fn made_up((path, ancestor): (&str, Ancestor<'_>)) -> Metadata {
    let (kind, size) = match ancestor {
        Ancestor::Folder => (FileKind::Directory, 0),
        Ancestor::Link(target) => (FileKind::Symlink, target.len() as u64),
    };
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    let (device, inode) = (0, hasher.finish());
    Metadata {
        kind,
        id: FileId { device, inode },
        link_count: 1,
        size,
        ..Metadata::default()
    }
}
