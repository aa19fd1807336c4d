//! The functions of `wasi:filesystem/types`.

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, DescriptorFlags as Flags, DescriptorType, DirectoryEntry, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};

use super::streams::{Reader, Writer};
use super::{Error, Fd, FilesView, Interface, convert};
use crate::files::descriptor::Descriptor;
use crate::files::error::ErrorCode;
use crate::files::listing::Listing;
use crate::files::open_file::{MAX_TRANSFER, Position};

/// Defines the methods that act on what a descriptor stands for.
pub fn link_descriptor<T: Send + 'static>(types: &mut Interface<'_, T>) -> wasmtime::Result<()> {
    types.method("read-via-stream", |view, (fd, offset)| {
        let file = view.file(&fd)?.clone();
        file.check_readable()?;
        view.push::<DynInputStream>(Box::new(Reader { file, offset }))
    })?;
    types.method("write-via-stream", |view, (fd, offset)| {
        writer(view, &fd, Position::At(offset))
    })?;
    types.method("append-via-stream", |view, (fd,)| {
        writer(view, &fd, Position::End)
    })?;
    types.method("read", |view, (fd, length, offset)| {
        let bytes = view.file(&fd)?.read(length, offset)?;
        let is_at_end = bytes.is_empty() && length > 0;
        Ok((bytes, is_at_end))
    })?;
    types.method("write", |view, (fd, bytes, offset): (_, Vec<u8>, _)| {
        let bytes = &bytes[..bytes.len().min(MAX_TRANSFER)];
        view.file(&fd)?.write(bytes, Position::At(offset))?;
        Ok(bytes.len() as u64)
    })?;
    // Advice may be ignored, and a plugin should not steer the page cache.
    types.method("advise", |view, (fd, ..): (_, u64, u64, Advice)| {
        view.file(&fd).map(drop)
    })?;
    types.method("get-flags", |view, (fd,)| {
        Ok(match view.get(&fd)? {
            Descriptor::File(file) if !file.options.write => Flags::READ,
            Descriptor::File(file) if !file.options.read => Flags::WRITE,
            Descriptor::File(_) => Flags::READ | Flags::WRITE,
            // What may change is decided path by path.
            Descriptor::Folder { .. } => Flags::READ | Flags::MUTATE_DIRECTORY,
        })
    })?;
    types.method("get-type", |view, (fd,)| match view.get(&fd)? {
        Descriptor::File(_) => Ok(DescriptorType::RegularFile),
        Descriptor::Folder { .. } => Ok(DescriptorType::Directory),
    })?;
    types.method("set-size", |view, (fd, size)| {
        Ok(view.file(&fd)?.set_size(size)?)
    })?;
    types.method("set-times", |view, (fd, accessed, modified)| {
        let times = convert::times(accessed, modified)?;
        Ok(view.fs().set_times(view.get(&fd)?, &times)?)
    })?;
    for name in ["sync", "sync-data"] {
        types.method(name, |view, (fd,)| Ok(view.fs().sync(view.get(&fd)?)?))?;
    }
    types.method("stat", |view, (fd,)| view.metadata(&fd).map(convert::stat))?;
    types.method("metadata-hash", |view, (fd,)| {
        Ok(convert::hash(view.metadata(&fd)?.id))
    })?;
    types.method("read-directory", |view, (fd,)| {
        view.push(view.fs().open_listing(view.get(&fd)?)?)
    })?;
    let name = "[method]directory-entry-stream.read-directory-entry";
    types.function(name, |view, (listing,): (Resource<Listing>,)| {
        let listing = view.table.get_mut(&listing).map_err(Error::Trap)?;
        let entry = view.files.filesystem().next_entry(listing)?;
        let entry = entry.map(|(name, kind)| (name, convert::kind(kind)));
        Ok(entry.map(|(name, type_)| DirectoryEntry { type_, name }))
    })
}

/// Defines the methods that take a path from a descriptor.
pub fn link_paths<T: Send + 'static>(types: &mut Interface<'_, T>) -> wasmtime::Result<()> {
    types.method("open-at", |view, (fd, lookup, path, how, flags)| {
        let (path, options) = (view.at(&fd, &path)?, convert::open_options(how, flags)?);
        view.push(view.fs().open(path, follows(lookup), options)?)
    })?;
    types.method("stat-at", |view, (fd, lookup, path)| {
        let path = view.at(&fd, &path)?;
        let metadata = view.fs().metadata_at(path, follows(lookup))?;
        view.fs().note_found(path, follows(lookup), metadata.id);
        Ok(convert::stat(metadata))
    })?;
    types.method("metadata-hash-at", |view, (fd, lookup, path)| {
        let id = view.fs().id_at(view.at(&fd, &path)?, follows(lookup))?;
        Ok(convert::hash(id))
    })?;
    types.method("set-times-at", |view, (fd, lookup, path, atime, mtime)| {
        let (times, path) = (convert::times(atime, mtime)?, view.at(&fd, &path)?);
        Ok(view.fs().set_times_at(path, follows(lookup), &times)?)
    })?;
    types.method("readlink-at", |view, (fd, path)| {
        Ok(view.fs().read_link(view.at(&fd, &path)?)?)
    })?;
    types.method("create-directory-at", |view, (fd, path)| {
        Ok(view.fs().create_folder(view.at(&fd, &path)?)?)
    })?;
    types.method("remove-directory-at", |view, (fd, path)| {
        Ok(view.fs().remove(view.at(&fd, &path)?, true)?)
    })?;
    types.method("unlink-file-at", |view, (fd, path)| {
        Ok(view.fs().remove(view.at(&fd, &path)?, false)?)
    })?;
    types.async_method("symlink-at", |view, (fd, target, path): (_, String, _)| {
        Box::pin(async move { Ok(view.fs().symlink(&target, view.at(&fd, &path)?).await?) })
    })?;
    types.async_method("link-at", |view, (fd, lookup, from, to_fd, to)| {
        Box::pin(async move {
            if follows(lookup) {
                return Err(ErrorCode::Invalid.into());
            }
            let (from, to) = (view.at(&fd, &from)?, view.at(&to_fd, &to)?);
            Ok(view.fs().hard_link(from, to).await?)
        })
    })?;
    types.async_method("rename-at", |view, (fd, from, to_fd, to)| {
        Box::pin(async move {
            let (from, to) = (view.at(&fd, &from)?, view.at(&to_fd, &to)?);
            Ok(view.fs().rename(from, to).await?)
        })
    })
}

fn follows(lookup: PathFlags) -> bool {
    lookup.contains(PathFlags::SYMLINK_FOLLOW)
}

fn writer(
    view: &mut FilesView,
    fd: &Fd,
    position: Position,
) -> Result<Resource<DynOutputStream>, Error> {
    let file = view.file(fd)?.clone();
    file.check_writable()?;
    view.push(Box::new(Writer { file, position }) as _)
}
