//! Changing files so that no one sees half of a change, and no change undoes another.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use cubby_sdk::{Error, Explain, Result, context, state};
use wasip2::random::random::get_random_u64;

/// Keeps every other call, in any process, from changing these real paths until this call ends.
pub fn lock(paths: &[&str]) -> Result<()> {
    // Some file systems ignore case. Taking locks in one order rules out a deadlock.
    let mut names: Vec<_> = paths.iter().map(|path| path.to_lowercase()).collect();
    names.sort_unstable();
    names.dedup();
    names.iter().try_for_each(|name| state::lock(name))
}

pub fn file(path: &str, bytes: &[u8]) -> Result<()> {
    lock(&[path])?;
    replace(path, bytes, None)
}

/// Puts `bytes` at the locked `path` in one step, unless the file is no longer as it was `read`.
pub fn replace(path: &str, bytes: &[u8], read: Option<&Metadata>) -> Result<()> {
    let write = || match create_draft(Path::new(path))? {
        Some((draft, file)) => through_draft(&draft, file, path, bytes, read),
        // Either the file alone may be written, or the host refuses, and then names the right one.
        None => write_durably(File::create(path)?, bytes),
    };
    write().explain(format_args!("Can't write {path}"))
}

/// A new file beside `path`, if one may be made there.
fn create_draft(path: &Path) -> io::Result<Option<(PathBuf, File)>> {
    // The file that it replaces may be private. A new one gets the usual mode.
    let prefix = if path.exists() {
        ".private-"
    } else {
        ".cubby-"
    };
    let draft = path.with_file_name(format!("{prefix}{:016x}", get_random_u64()));
    let grants = context::folders()
        .into_iter()
        .filter(|grant| draft.starts_with(&grant.path));
    let narrowest = grants.max_by_key(|grant| (grant.path.len(), grant.writable));
    if !narrowest.is_some_and(|grant| grant.writable) {
        return Ok(None);
    }
    match File::create_new(&draft) {
        Ok(file) => Ok(Some((draft, file))),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
        Err(error) => Err(error),
    }
}

fn through_draft(
    draft: &Path,
    file: File,
    path: &str,
    bytes: &[u8],
    read: Option<&Metadata>,
) -> io::Result<()> {
    let publish = || {
        write_durably(file, bytes)?;
        // An editor takes none of our locks.
        if let Some(read) = read {
            let now = fs::metadata(path)?;
            if (now.len(), now.modified().ok()) != (read.len(), read.modified().ok()) {
                return Err(io::Error::other(
                    "another program has just changed it. Read it again.",
                ));
            }
        }
        // The host gives the draft the mode of the file that it replaces.
        fs::rename(draft, path)
    };
    publish().inspect_err(|_| drop(fs::remove_file(draft)))
}

fn write_durably(mut file: File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_data()
}

pub fn rename(source: &str, destination: &str) -> Result<()> {
    lock(&[source, destination])?;
    let is_folder = fs::symlink_metadata(source)?.is_dir();
    // A rename replaces what it finds. So the name is claimed first, which fails if it is taken.
    let claimed = if is_folder {
        fs::create_dir(destination)
    } else {
        File::create_new(destination).map(drop)
    };
    claimed.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Error::failed("the destination already exists"),
        _ => error.into(),
    })?;
    let release = if is_folder {
        fs::remove_dir
    } else {
        fs::remove_file
    };
    Ok(fs::rename(source, destination).inspect_err(|_| drop(release(destination)))?)
}
