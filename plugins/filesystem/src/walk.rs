//! Reading folders. It uses WASI itself, because `std::fs::read_dir` asks the host twice for each entry.

use std::{
    io::{self, ErrorKind},
    ops::ControlFlow,
};

use cubby_sdk::{Error, Explain, Result};
use wasip2::filesystem::{
    preopens,
    types::{
        Descriptor, DescriptorFlags, DescriptorType, DirectoryEntry, ErrorCode, OpenFlags,
        PathFlags,
    },
};

use crate::{glob::Glob, paths};

pub struct Folder(Descriptor);

impl Folder {
    /// Opens an absolute path.
    pub fn open(path: &str) -> Result<Self> {
        let Some((root, _)) = preopens::get_directories().pop() else {
            return Err(Error::failed(paths::NO_FOLDERS));
        };
        Self(root)
            .child(&format!(".{path}"))
            .explain(format_args!("Can't list {path}"))
    }

    fn child(&self, path: &str) -> io::Result<Self> {
        let opened = self.0.open_at(
            PathFlags::SYMLINK_FOLLOW,
            path,
            OpenFlags::DIRECTORY,
            DescriptorFlags::READ,
        );
        opened.map(Self).map_err(explained)
    }

    /// In the byte order of their names.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let stream = self.0.read_directory().map_err(explained)?;
        let mut entries = Vec::new();
        loop {
            match stream.read_directory_entry() {
                Ok(Some(DirectoryEntry { type_, name })) => entries.push(Entry::new(name, type_)),
                Ok(None) => break,
                // A name that is not Unicode can't be shown or opened, and must not hide the others.
                Err(ErrorCode::IllegalByteSequence) => {}
                Err(code) => return Err(explained(code)),
            }
        }
        entries.sort_unstable_by(|a, b| (a.start, &a.name).cmp(&(b.start, &b.name)));
        Ok(entries)
    }

    /// The size of an entry, or of what it links to. A broken link has none.
    pub fn size_of(&self, name: &str) -> Option<u64> {
        Some(self.0.stat_at(PathFlags::SYMLINK_FOLLOW, name).ok()?.size)
    }
}

pub struct Entry {
    pub name: String,
    kind: DescriptorType,
    /// The name's first bytes as a number. Sorting by text alone goes a byte at a time in WebAssembly.
    start: u128,
}

impl Entry {
    fn new(name: String, kind: DescriptorType) -> Self {
        let mut start = [0; 16];
        start
            .iter_mut()
            .zip(name.bytes())
            .for_each(|(to, byte)| *to = byte);
        let start = u128::from_be_bytes(start);
        Self { name, kind, start }
    }

    /// A link is neither a folder nor a file, so a walk can't loop.
    pub fn is_folder(&self) -> bool {
        self.kind == DescriptorType::Directory
    }

    pub fn is_file(&self) -> bool {
        self.kind == DescriptorType::RegularFile
    }
}

/// A depth-first walk, in the order of names.
pub struct Walk<'a> {
    root: Folder,
    excluded: &'a [Glob],
    max_depth: usize,
    /// A line for each folder that could not be read.
    problems: Vec<String>,
}

/// Where a walk is.
pub struct Place<'a> {
    /// From the walk's root.
    pub path: &'a str,
    pub depth: usize,
    pub entry: &'a Entry,
}

impl<'a> Walk<'a> {
    pub fn new(root: &str, excluded: &'a [Glob], max_depth: usize) -> Result<Self> {
        Ok(Self {
            root: Folder::open(root)?,
            excluded,
            max_depth,
            problems: Vec::new(),
        })
    }

    /// Visits a folder before its entries. Returns a line for each folder below the root that could not be read.
    pub fn run(mut self, mut visit: impl FnMut(Place) -> ControlFlow<()>) -> Result<Vec<String>> {
        let entries = self.root.entries().explain("Can't list the folder")?;
        let _ = self.descend(&entries, &mut String::new(), 0, &mut visit);
        Ok(self.problems)
    }

    /// `path` is that of the folder that has `entries`. It is empty or ends in a slash.
    fn descend(
        &mut self,
        entries: &[Entry],
        path: &mut String,
        depth: usize,
        visit: &mut impl FnMut(Place) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let folder = path.len();
        for entry in entries {
            path.truncate(folder);
            path.push_str(&entry.name);
            if self.excluded.iter().any(|glob| glob.matches(path)) {
                continue;
            }
            visit(Place { path, depth, entry })?;
            if entry.is_folder() && depth < self.max_depth {
                path.push('/');
                match self.root.child(path).and_then(|folder| folder.entries()) {
                    Ok(entries) => self.descend(&entries, path, depth + 1, visit)?,
                    Err(error) => self.problems.push(format!("Can't list {path}: {error}")),
                }
            }
        }
        ControlFlow::Continue(())
    }
}

fn explained(code: ErrorCode) -> io::Error {
    match code {
        ErrorCode::NoEntry => io::Error::new(ErrorKind::NotFound, "No such file or directory"),
        ErrorCode::NotDirectory => ErrorKind::NotADirectory.into(),
        ErrorCode::Access | ErrorCode::NotPermitted => ErrorKind::PermissionDenied.into(),
        other => io::Error::other(other.name()),
    }
}
