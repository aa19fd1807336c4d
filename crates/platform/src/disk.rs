//! Writing files so that a reader, or a crash, finds the old content or the new and nothing between.

mod permissions;
mod range_lock;
mod stamp;

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::{Resource, getrlimit, setrlimit};
use tempfile::NamedTempFile;

pub use self::permissions::copy_permissions;
pub use self::range_lock::{RangeLock, lock_range};
pub use self::stamp::Stamp;

/// Starts the name of a file that is about to replace another. No plugin can reach such a name.
pub const DRAFT_PREFIX: &str = ".cubby-draft-";

/// Replaces `path` durably, making its folder if need be. A file that is there keeps its
/// permissions, and has to be writable. A symlink is replaced, not followed: see [`follow_links`].
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        old => Some(old?),
    };
    let mut builder = tempfile::Builder::new();
    if old.is_none() {
        // Less the umask, as for any new file.
        builder.permissions(PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.prefix(DRAFT_PREFIX).tempfile_in(folder)?;
    if let Some(old) = &old {
        copy_permissions(old, draft.as_file())?;
    }
    draft.write_all(bytes)?;
    put_in_place(draft, path)
}

/// As [`write_atomically`], for the owner's eyes alone: so are the folders that it makes.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = private_draft(path)?;
    draft.write_all(bytes)?;
    put_in_place(draft, path)
}

/// An empty file beside `path`, for the owner alone. It is deleted if it is dropped.
pub fn private_draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    create_private_dir(folder)?;
    NamedTempFile::with_prefix_in(DRAFT_PREFIX, folder)
}

/// Gives a finished `draft` the name `path`, durably.
pub fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    sync_name(path)
}

/// Deletes `path` durably, and gives whether it was there.
pub fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.and_then(|()| sync_name(path)).map(|()| true),
    }
}

/// A name is part of its folder, and is on the disk only once that is.
pub fn sync_name(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

/// Makes `path`, and any folder missing above it, for the owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// The file that writing to `path` would change, which need not exist yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => follow_links(&folder_of(path).join(target)),
            Err(_) => Ok(path.to_owned()),
        },
        real => real,
    }
}

/// The paths in `folder`. One that is missing reads as empty.
pub fn list_if_present(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

/// The text of `path`, or none if there is no such file.
pub fn read_if_present(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// Waits until no other process holds the lock file `path`, and holds it until the result is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = open_private(path)?;
    file.lock()?;
    Ok(file)
}

/// Opens `path` to read and append. If it is missing, makes it and its folders for the owner alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.create(true).append(true).read(true).mode(0o600);
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            create_private_dir(folder_of(path))?;
            options.open(path)
        }
        opened => opened,
    }
}

/// Makes a file that is not there yet, with the mode that the umask leaves a program or a document.
pub fn create_new(path: &Path, is_program: bool) -> io::Result<File> {
    let (mut options, mode) = (File::options(), if is_program { 0o777 } else { 0o666 });
    options.write(true).create_new(true).mode(mode).open(path)
}

/// Lets its owner alone read, write and run `path`.
pub fn make_private_program(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, PermissionsExt::from_mode(0o700))
}

/// How many names a file has, which is none once it is deleted.
pub fn link_count(metadata: &fs::Metadata) -> u64 {
    metadata.nlink()
}

/// The usual soft limit is 1,024 or less. Gives the one that holds afterwards.
pub fn raise_open_file_limit() -> u64 {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum.or(Some(10_240));
    // The limit that there is will do for most.
    let _ = setrlimit(Resource::Nofile, limit);
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_replaced_file_keeps_its_mode_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a");
        write_atomically(&file, b"old").unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o664)).unwrap();
        write_atomically(&file, b"new").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(mode(&file), 0o664);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_private_file_and_its_new_folder_are_the_owners_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("data/a");
        write_private(&file, b"secret").unwrap();
        assert_eq!((mode(&file), mode(folder_of(&file))), (0o600, 0o700));
    }

    #[test]
    fn a_link_is_followed_to_a_file_that_is_not_there_yet_and_a_loop_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        symlink("target", at("link")).unwrap();
        symlink("loop", at("loop")).unwrap();
        assert_eq!(follow_links(&at("link")).unwrap(), at("target"));
        assert!(follow_links(&at("loop")).is_err());
    }
}
