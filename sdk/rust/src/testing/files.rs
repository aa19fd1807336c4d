//! `cubby:plugin/files` on the real disk, with no grants.

use std::{fs, io};

use crate::bindings::files::{Error, Kind, Listing};

pub fn list_folder(path: &str, with_sizes: bool) -> Result<Listing, Error> {
    let entries = fs::read_dir(path).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> = entries.map_err(refusal)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut names = String::new();
    let (mut ends, mut kinds, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    for entry in entries {
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        names.push_str(&name);
        ends.push(names.len() as u32);
        kinds.push(match entry.file_type().map_err(refusal)? {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::Other,
        });
        sizes.extend(with_sizes.then(|| fs::metadata(entry.path()).map_or(0, |it| it.len())));
    }
    Ok(Listing {
        names,
        ends,
        kinds,
        sizes,
    })
}

pub fn real_path(path: &str) -> Result<String, Error> {
    let real = fs::canonicalize(path).map_err(refusal)?;
    Ok(real.to_string_lossy().into_owned())
}

fn refusal(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::NotFound,
        io::ErrorKind::NotADirectory => Error::NotAFolder,
        io::ErrorKind::PermissionDenied => Error::Denied,
        _ => Error::Other(error.to_string()),
    }
}
