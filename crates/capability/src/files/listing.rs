//! A whole folder at once, in the order of names.

use std::cmp::Ordering;

use cubby_model::Exceeded;
use rustix::fs::FileType;

use super::access::{Access, Place};
use super::entries::Entries;
use super::fault::{FileError, Intent, Result};
use super::pace::Pace;
use super::sieve::Sieve;
use super::sys::{self, FileId};
use crate::bindings::cubby::plugin::files::{Kind, Listing};

/// It stops once the entries that it holds take more than `memory` bytes.
pub async fn list(
    access: &Access,
    place: Place<'_>,
    with_sizes: bool,
    memory: u64,
) -> Result<Listing> {
    let _slot = access.meter.slot()?;
    let ((fd, stat), folder) = access.at(place, true, Intent::Read, |folder| {
        Ok((sys::open_folder(&folder)?, folder))
    })?;
    let mut entries = Entries::new(fd, FileId::of(&stat))?;
    let mut sieve = Sieve::new(&access.policy, folder.as_str().into());
    let (mut table, mut pace) = (Table::new(), Pace::new());
    while let Some(entry) = entries.read()? {
        if let Some(name) = access.listed(&mut sieve, entry.name()) {
            let size = with_sizes.then(|| size_of(access, &entries, folder.as_str(), name));
            table.push(name, entry.kind, size.flatten().unwrap_or(0));
        }
        if table.bytes() > memory.min(Table::MAX_BYTES) {
            return Err(FileError::Trap(Exceeded::Memory(memory).into()));
        }
        pace.give_way().await;
    }
    table.sort();
    Ok(table.into_listing(with_sizes))
}

/// Of the entry `path` in the folder `base`, or of what it links to if the plugin may see that.
fn size_of(access: &Access, entries: &Entries, base: &str, path: &str) -> Option<u64> {
    let stat = sys::stat_in(entries.folder().ok()?, path).ok()?;
    if !sys::kind(&stat).is_symlink() {
        return Some(sys::size(&stat));
    }
    Some(access.facts_at(Place { base, path }, true).ok()?.stat.size)
}

/// Entries, with all their names in one text.
struct Table {
    names: String,
    rows: Vec<Row>,
}

struct Row {
    /// The name's first bytes as a number, which settles most comparisons.
    start: u128,
    size: u64,
    offset: u32,
    length: u16,
    kind: Kind,
}

impl Table {
    /// Keeps an offset within 32 bits. No plugin could take more.
    const MAX_BYTES: u64 = 3 << 30;

    /// With room for most folders.
    fn new() -> Self {
        Self {
            names: String::with_capacity(2 << 10),
            rows: Vec::with_capacity(128),
        }
    }

    fn push(&mut self, name: &str, kind: FileType, size: u64) {
        let mut start = [0; 16];
        let known = name.len().min(start.len());
        start[..known].copy_from_slice(&name.as_bytes()[..known]);
        self.rows.push(Row {
            start: u128::from_be_bytes(start),
            size,
            offset: self.names.len() as u32,
            // The system gives an entry's whole record in 16 bits.
            length: name.len() as u16,
            kind: match kind {
                FileType::RegularFile => Kind::File,
                FileType::Directory => Kind::Folder,
                FileType::Symlink => Kind::Link,
                _ => Kind::Other,
            },
        });
        self.names.push_str(name);
    }

    fn bytes(&self) -> u64 {
        (self.names.len() + size_of_val(self.rows.as_slice())) as u64
    }

    fn sort(&mut self) {
        let Self { names, rows } = self;
        rows.sort_unstable_by(|a, b| a.compare(b, names));
    }

    fn into_listing(self, with_sizes: bool) -> Listing {
        let Self { names, rows } = self;
        let mut joined = String::with_capacity(names.len());
        let add = |row: &Row| {
            joined.push_str(row.name(&names));
            joined.len() as u32
        };
        let ends = rows.iter().map(add).collect();
        let sizes = rows.iter().filter(|_| with_sizes).map(|row| row.size);
        Listing {
            names: joined,
            ends,
            sizes: sizes.collect(),
            kinds: rows.iter().map(|row| row.kind).collect(),
        }
    }
}

impl Row {
    fn name<'a>(&self, names: &'a str) -> &'a str {
        &names[self.offset as usize..][..self.length.into()]
    }

    fn compare(&self, other: &Self, names: &str) -> Ordering {
        let by_name = || self.name(names).cmp(other.name(names));
        self.start.cmp(&other.start).then_with(by_name)
    }
}
