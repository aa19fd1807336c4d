//! The functions of `wasi:filesystem/types`, by their names there.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};

use super::streams::{Reader, Writer};
use super::{Error, FilesView, convert};
use crate::files::descriptor::Descriptor;
use crate::files::error::ErrorCode;
use crate::files::filesystem::{Filesystem, GuestPath};
use crate::files::listing::Listing;
use crate::files::open_file::{MAX_TRANSFER, OpenFile, Position};

type Fd = Resource<Descriptor>;
type Result<T> = std::result::Result<T, Error>;

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl<'a> FilesView<'a> {
    fn fs(&self) -> &'a Filesystem {
        self.files.filesystem()
    }

    fn get(&self, fd: &Fd) -> Result<&Descriptor> {
        self.table.get(fd).map_err(Error::Trap)
    }

    fn push<T: Send + 'static>(&mut self, resource: T) -> Result<Resource<T>> {
        self.table.push(resource).map_err(Error::Trap)
    }

    fn file(&self, fd: &Fd) -> Result<&Arc<OpenFile>> {
        Ok(self.get(fd)?.file()?)
    }

    fn at<'b>(&'b self, fd: &Fd, path: &'b str) -> Result<GuestPath<'b>> {
        Ok(self.get(fd)?.place(path)?)
    }

    pub(super) fn read_via_stream(&mut self, fd: Fd, at: u64) -> Result<Resource<DynInputStream>> {
        let file = self.file(&fd)?.clone();
        file.check_readable()?;
        self.push(Box::new(Reader { file, offset: at }) as _)
    }

    pub(super) fn write_via_stream(
        &mut self,
        fd: Fd,
        at: u64,
    ) -> Result<Resource<DynOutputStream>> {
        self.writer(&fd, Position::At(at))
    }

    pub(super) fn append_via_stream(&mut self, fd: Fd) -> Result<Resource<DynOutputStream>> {
        self.writer(&fd, Position::End)
    }

    fn writer(&mut self, fd: &Fd, position: Position) -> Result<Resource<DynOutputStream>> {
        let file = self.file(fd)?.clone();
        file.check_writable()?;
        self.push(Box::new(Writer { file, position }) as _)
    }

    /// Advice may be ignored, and a plugin should not steer the page cache.
    pub(super) fn advise(&self, fd: Fd, _offset: u64, _length: u64, _: Advice) -> Result<()> {
        self.file(&fd).map(drop)
    }

    pub(super) fn get_flags(&self, fd: Fd) -> Result<DescriptorFlags> {
        Ok(match self.get(&fd)? {
            Descriptor::File(file) if !file.options.write => DescriptorFlags::READ,
            Descriptor::File(file) if !file.options.read => DescriptorFlags::WRITE,
            Descriptor::File(_) => DescriptorFlags::READ | DescriptorFlags::WRITE,
            // What may change is decided path by path.
            Descriptor::Folder { .. } => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    pub(super) fn get_type(&self, fd: Fd) -> Result<DescriptorType> {
        Ok(match self.get(&fd)? {
            Descriptor::File(_) => DescriptorType::RegularFile,
            Descriptor::Folder { .. } => DescriptorType::Directory,
        })
    }

    pub(super) fn set_size(&self, fd: Fd, size: u64) -> Result<()> {
        Ok(self.file(&fd)?.set_size(size)?)
    }

    pub(super) fn set_times(&self, fd: Fd, atime: NewTimestamp, mtime: NewTimestamp) -> Result<()> {
        let times = convert::times(atime, mtime)?;
        Ok(self.fs().set_times(self.get(&fd)?, &times)?)
    }

    pub(super) fn set_times_at(
        &self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        atime: NewTimestamp,
        mtime: NewTimestamp,
    ) -> Result<()> {
        let (times, path) = (convert::times(atime, mtime)?, self.at(&fd, &path)?);
        Ok(self.fs().set_times_at(path, follows(flags), &times)?)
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
        Ok(self.fs().sync(self.get(&fd)?)?)
    }

    pub(super) fn read_directory(&mut self, fd: Fd) -> Result<Resource<Listing>> {
        self.push(self.fs().open_listing(self.get(&fd)?)?)
    }

    pub(super) fn read_directory_entry(
        &mut self,
        listing: Resource<Listing>,
    ) -> Result<Option<DirectoryEntry>> {
        let listing = self.table.get_mut(&listing).map_err(Error::Trap)?;
        let entry = self.files.filesystem().next_entry(listing)?;
        Ok(entry.map(|(name, kind)| DirectoryEntry {
            type_: convert::kind(kind),
            name,
        }))
    }

    pub(super) fn stat(&self, fd: Fd) -> Result<DescriptorStat> {
        Ok(convert::stat(self.fs().metadata(self.get(&fd)?)?))
    }

    pub(super) fn stat_at(&self, fd: Fd, flags: PathFlags, path: String) -> Result<DescriptorStat> {
        let path = self.at(&fd, &path)?;
        let metadata = self.fs().metadata_at(path, follows(flags))?;
        self.fs().note_found(path, follows(flags), metadata.id);
        Ok(convert::stat(metadata))
    }

    pub(super) fn metadata_hash(&self, fd: Fd) -> Result<MetadataHashValue> {
        Ok(convert::hash(self.fs().metadata(self.get(&fd)?)?.id))
    }

    pub(super) fn metadata_hash_at(
        &self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> Result<MetadataHashValue> {
        let id = self.fs().id_at(self.at(&fd, &path)?, follows(flags))?;
        Ok(convert::hash(id))
    }

    pub(super) fn is_same_object(&self, one: Fd, other: Fd) -> Result<bool> {
        let id = |fd| Result::Ok(self.fs().metadata(self.get(fd)?)?.id);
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
        let (path, options) = (self.at(&fd, &path)?, convert::open_options(how, flags)?);
        self.push(self.fs().open(path, follows(path_flags), options)?)
    }

    pub(super) fn readlink_at(&self, fd: Fd, path: String) -> Result<String> {
        Ok(self.fs().read_link(self.at(&fd, &path)?)?)
    }

    pub(super) fn create_directory_at(&self, fd: Fd, path: String) -> Result<()> {
        Ok(self.fs().create_folder(self.at(&fd, &path)?)?)
    }

    pub(super) fn remove_directory_at(&self, fd: Fd, path: String) -> Result<()> {
        Ok(self.fs().remove(self.at(&fd, &path)?, true)?)
    }

    pub(super) fn unlink_file_at(&self, fd: Fd, path: String) -> Result<()> {
        Ok(self.fs().remove(self.at(&fd, &path)?, false)?)
    }

    pub(super) async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> Result<()> {
        Ok(self.fs().symlink(&target, self.at(&fd, &path)?).await?)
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
        let (from, to) = (self.at(&fd, &from)?, self.at(&to_fd, &to)?);
        Ok(self.fs().hard_link(from, to).await?)
    }

    pub(super) async fn rename_at(
        &mut self,
        fd: Fd,
        from: String,
        to_fd: Fd,
        to: String,
    ) -> Result<()> {
        let (from, to) = (self.at(&fd, &from)?, self.at(&to_fd, &to)?);
        Ok(self.fs().rename(from, to).await?)
    }
}
