//! The functions of `wasi:filesystem/types`, by their names there.

use std::sync::Arc;

use rustix::fs::{AtFlags, fsync};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};

use super::FilesView;
use super::access::{Access, Place};
use super::descriptor::{Descriptor, Facts};
use super::entries::Entries;
use super::fault::{ErrorCode, FileError, Intent, Result};
use super::meter::Slot;
use super::open_file::{MAX_TRANSFER, OpenFile, Position, Reader, Writer};
use super::sieve::Sieve;
use super::sys::{self, FileId};

type Fd = Resource<Descriptor>;

/// A `directory-entry-stream`.
pub struct Listing {
    sieve: Sieve,
    entries: Entries,
    _slot: Slot,
}

/// What a listing or a `stat-at` found last. libc asks for its hash next, which then needs no syscall.
pub struct LastFound {
    base: Arc<str>,
    path: String,
    follows: bool,
    id: FileId,
    has_aged: bool,
}

impl LastFound {
    /// To be called as each function returns. True once another has run, which may have changed it.
    pub fn age(&mut self) -> bool {
        std::mem::replace(&mut self.has_aged, true)
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl FilesView<'_> {
    fn access(&self) -> &Access {
        self.files.access()
    }

    fn file(&self, fd: &Fd) -> Result<&Arc<OpenFile>> {
        self.table.get(fd)?.file()
    }

    fn place<'a>(&'a self, fd: &Fd, path: &'a str) -> Result<Place<'a>> {
        self.table.get(fd)?.place(path)
    }

    pub(super) fn read_via_stream(
        &mut self,
        fd: Fd,
        offset: u64,
    ) -> Result<Resource<DynInputStream>> {
        let file = self.file(&fd)?.clone();
        file.require(DescriptorFlags::READ)?;
        Ok(self.table.push(Box::new(Reader { file, offset }) as _)?)
    }

    pub(super) fn write_via_stream(
        &mut self,
        fd: Fd,
        offset: u64,
    ) -> Result<Resource<DynOutputStream>> {
        self.writer(&fd, Position::At(offset))
    }

    pub(super) fn append_via_stream(&mut self, fd: Fd) -> Result<Resource<DynOutputStream>> {
        self.writer(&fd, Position::End)
    }

    fn writer(&mut self, fd: &Fd, position: Position) -> Result<Resource<DynOutputStream>> {
        let file = self.file(fd)?.clone();
        file.require(DescriptorFlags::WRITE)?;
        Ok(self.table.push(Box::new(Writer { file, position }) as _)?)
    }

    /// Advice may be ignored, and a plugin should not steer the page cache.
    pub(super) fn advise(&self, fd: Fd, _offset: u64, _length: u64, _: Advice) -> Result<()> {
        self.file(&fd).map(drop)
    }

    pub(super) fn get_flags(&self, fd: Fd) -> Result<DescriptorFlags> {
        Ok(match self.table.get(&fd)? {
            Descriptor::File(file) => file.flags,
            // What may change is decided path by path.
            Descriptor::Folder(_) => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    pub(super) fn get_type(&self, fd: Fd) -> Result<DescriptorType> {
        Ok(match self.table.get(&fd)? {
            Descriptor::File(_) => DescriptorType::RegularFile,
            Descriptor::Folder(_) => DescriptorType::Directory,
        })
    }

    pub(super) fn set_size(&self, fd: Fd, size: u64) -> Result<()> {
        self.file(&fd)?.set_size(size)
    }

    pub(super) fn set_times(
        &self,
        fd: Fd,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> Result<()> {
        let times = sys::timestamps(accessed, modified)?;
        self.access().set_times(self.table.get(&fd)?, &times)
    }

    pub(super) fn set_times_at(
        &self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> Result<()> {
        let times = sys::timestamps(accessed, modified)?;
        self.access()
            .set_times_at(self.place(&fd, &path)?, follows(flags), &times)
    }

    pub(super) fn read(&self, fd: Fd, length: u64, offset: u64) -> Result<(Vec<u8>, bool)> {
        let bytes = self.file(&fd)?.read(length, offset)?;
        let is_at_end = bytes.is_empty() && length > 0;
        Ok((bytes, is_at_end))
    }

    pub(super) fn write(&self, fd: Fd, mut bytes: Vec<u8>, offset: u64) -> Result<u64> {
        bytes.truncate(MAX_TRANSFER);
        self.file(&fd)?.write(&bytes, Position::At(offset))?;
        Ok(bytes.len() as u64)
    }

    pub(super) fn sync(&self, fd: Fd) -> Result<()> {
        match self.table.get(&fd)? {
            Descriptor::File(open) => Ok(fsync(&open.file)?),
            Descriptor::Folder(folder) => {
                let path = self
                    .access()
                    .policy
                    .check(folder.path.to_string(), Intent::Read)?;
                let (folder, _) = sys::open_folder(&path)?;
                Ok(fsync(folder)?)
            }
        }
    }

    pub(super) fn read_directory(&mut self, fd: Fd) -> Result<Resource<Listing>> {
        let access = self.files.access();
        let Descriptor::Folder(folder) = self.table.get_mut(&fd)? else {
            return Err(ErrorCode::NotDirectory.into());
        };
        let listing = Listing {
            _slot: access.meter.slot()?,
            sieve: Sieve::new(&access.policy, folder.path.clone()),
            entries: match folder.unread.take() {
                Some(entries) => entries,
                None => {
                    Entries::open(&access.policy.check(folder.path.to_string(), Intent::Read)?)?
                }
            },
        };
        Ok(self.table.push(listing)?)
    }

    pub(super) fn read_directory_entry(
        &mut self,
        listing: Resource<Listing>,
    ) -> Result<Option<DirectoryEntry>> {
        let listing = self.table.get_mut(&listing)?;
        while let Some(entry) = listing.entries.read()? {
            if let Some(name) = self.files.access().listed(&mut listing.sieve, entry.name()) {
                let name = name.to_owned();
                self.files.last_found = Some(LastFound {
                    base: listing.sieve.folder.clone(),
                    path: name.clone(),
                    follows: false,
                    id: entry.id,
                    has_aged: false,
                });
                let type_ = sys::wasi_type(entry.kind);
                return Ok(Some(DirectoryEntry { type_, name }));
            }
        }
        Ok(None)
    }

    pub(super) fn stat(&self, fd: Fd) -> Result<DescriptorStat> {
        Ok(self.access().facts(self.table.get(&fd)?)?.stat)
    }

    pub(super) fn stat_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> Result<DescriptorStat> {
        let (place, follows) = (self.place(&fd, &path)?, follows(flags));
        let Facts { stat, id } = self.access().facts_at(place, follows)?;
        let base = place.base.into();
        self.files.last_found = Some(LastFound {
            base,
            path,
            follows,
            id,
            has_aged: false,
        });
        Ok(stat)
    }

    pub(super) fn metadata_hash(&self, fd: Fd) -> Result<MetadataHashValue> {
        Ok(self.access().facts(self.table.get(&fd)?)?.id.into())
    }

    pub(super) fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> Result<MetadataHashValue> {
        let last = self.files.last_found.take();
        let (place, follows) = (self.place(&fd, &path)?, follows(flags));
        let id = match last {
            Some(last)
                if (&*last.base, &last.path, last.follows) == (place.base, &path, follows) =>
            {
                last.id
            }
            _ => self.access().facts_at(place, follows)?.id,
        };
        Ok(id.into())
    }

    pub(super) fn is_same_object(&self, one: Fd, other: Fd) -> Result<bool> {
        let id = |fd| Ok::<_, FileError>(self.access().facts(self.table.get(fd)?)?.id);
        Ok(id(&one)? == id(&other)?)
    }

    pub(super) fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Result<Fd> {
        let opened =
            self.access()
                .open(self.place(&fd, &path)?, follows(path_flags), how, flags)?;
        Ok(self.table.push(opened)?)
    }

    pub(super) fn readlink_at(&self, fd: Fd, path: String) -> Result<String> {
        self.access().read_link(self.place(&fd, &path)?)
    }

    pub(super) fn create_directory_at(&self, fd: Fd, path: String) -> Result<()> {
        self.access().create_folder(self.place(&fd, &path)?)
    }

    pub(super) fn remove_directory_at(&self, fd: Fd, path: String) -> Result<()> {
        self.access()
            .remove(self.place(&fd, &path)?, AtFlags::REMOVEDIR)
    }

    pub(super) fn unlink_file_at(&self, fd: Fd, path: String) -> Result<()> {
        self.access()
            .remove(self.place(&fd, &path)?, AtFlags::empty())
    }

    pub(super) async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> Result<()> {
        let place = self.place(&fd, &path)?;
        self.files.access().symlink(&target, place).await
    }

    pub(super) async fn link_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        from: String,
        to_fd: Fd,
        to: String,
    ) -> Result<()> {
        if follows(flags) {
            return Err(ErrorCode::Invalid.into());
        }
        let (from, to) = (self.place(&fd, &from)?, self.place(&to_fd, &to)?);
        self.files.access().hard_link(from, to).await
    }

    pub(super) async fn rename_at(
        &mut self,
        fd: Fd,
        from: String,
        to_fd: Fd,
        to: String,
    ) -> Result<()> {
        let (from, to) = (self.place(&fd, &from)?, self.place(&to_fd, &to)?);
        self.files.access().rename(from, to).await
    }
}
