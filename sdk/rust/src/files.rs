//! Two things for which `std::fs` asks the host once for each name. Paths are absolute, and the
//! grants and refusals are those of `std::fs`.

use std::{
    io::{self, ErrorKind},
    mem,
};

pub use crate::bindings::files::Kind;
use crate::{
    bindings::files::{self as contract, Error},
    host::files as host,
};

/// The entries of a folder, in the byte order of their names.
#[derive(Debug)]
pub struct Listing(contract::Listing);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// From [`list_with_sizes`], of the entry or of what it links to. Otherwise 0.
    pub size: u64,
}

/// Leaves out what the plugin may not see, and names that are not Unicode.
pub fn list(path: &str) -> io::Result<Listing> {
    host::list_folder(path, false).map(Listing).map_err(as_io)
}

pub fn list_with_sizes(path: &str) -> io::Result<Listing> {
    host::list_folder(path, true).map(Listing).map_err(as_io)
}

/// The one path of something that exists, with links followed.
pub fn real_path(path: &str) -> io::Result<String> {
    host::real_path(path).map_err(as_io)
}

impl Listing {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        let contract::Listing {
            names,
            ends,
            kinds,
            sizes,
        } = &self.0;
        let mut start = 0;
        let entries = ends.iter().zip(kinds).enumerate();
        entries.map(move |(index, (&end, &kind))| {
            let name = &names[mem::replace(&mut start, end as usize)..end as usize];
            let size = sizes.get(index).copied().unwrap_or(0);
            Entry { name, kind, size }
        })
    }
}

fn as_io(error: Error) -> io::Error {
    match error {
        Error::NotFound => io::Error::new(ErrorKind::NotFound, "No such file or directory"),
        Error::NotAFolder => io::Error::new(ErrorKind::NotADirectory, "Not a directory"),
        Error::Denied => io::Error::new(ErrorKind::PermissionDenied, "Permission denied"),
        Error::Other(why) => io::Error::other(why),
    }
}
