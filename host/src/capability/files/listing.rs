//! A whole folder at once, in the order of names.

use std::cmp::Ordering;
use std::sync::Arc;

use rustix::fs::FileType;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use super::access::{Access, Place};
use super::batches::{Batches, Found};
use super::fault::{Fault, Intent, Result};
use super::pace::Pace;
use super::sieve::Sieve;
use super::sys;
use crate::capability::bindings::cubby::plugin::files::{Kind, Listing};
use crate::executor;
use crate::model::Exceeded;

/// One listing at a time has a second thread, so that many gain a plugin nothing.
static SECOND_THREAD: Semaphore = Semaphore::const_new(1);

/// It holds no more than `memory` bytes.
pub async fn list(
    access: &Arc<Access>,
    place: Place<'_>,
    with_sizes: bool,
    memory: u64,
) -> Result<Listing> {
    let _slot = access.meter.slot()?;
    let ((fd, stat), folder) = access.at(place, true, Intent::Read, |folder| {
        Ok((sys::open_folder(&folder)?, folder))
    })?;
    let mut entries = Batches::new(fd, &stat)?;
    let mut reader = Reader {
        access: access.clone(),
        folder: folder.as_str().into(),
        with_sizes,
        memory,
        room: memory.min(Table::MAX_BYTES),
    };
    let table = if entries.is_long()
        && executor::processors() > 1
        && let Ok(_turn) = SECOND_THREAD.try_acquire()
        && let Some(second_half) = entries.halve()
    {
        reader.room /= 2;
        let second = executor::handle().spawn(reader.clone().read(second_half));
        let second = AbortOnDropHandle::new(second);
        let first = reader.read(entries).await?;
        first.merge(second.await.map_err(|error| Fault::Trap(error.into()))??)
    } else {
        reader.read(entries).await?
    };
    Ok(table.into_listing(with_sizes))
}

#[derive(Clone)]
struct Reader {
    access: Arc<Access>,
    folder: Arc<str>,
    with_sizes: bool,
    memory: u64,
    /// This reader's part of `memory`.
    room: u64,
}

impl Reader {
    async fn read(self, mut entries: Batches) -> Result<Table> {
        let policy = &self.access.policy;
        let mut sieve = Sieve::new(policy, self.folder.clone());
        let (mut table, mut pace) = (Table::new(), Pace::new());
        while entries.read(|found| {
            if sieve.shows(policy, found.name) {
                let size = self.with_sizes.then(|| self.size_of(&found));
                table.push(found.name, found.kind, size.flatten().unwrap_or(0));
            }
        })? {
            if table.bytes() > self.room {
                return Err(Fault::Trap(Exceeded::Memory(self.memory).into()));
            }
            pace.give_way().await;
        }
        let Table { names, rows } = &mut table;
        rows.sort_unstable_by(|a, b| a.compare(b, names));
        Ok(table)
    }

    /// Of the entry, or of what it links to if the plugin may see that.
    fn size_of(&self, found: &Found<'_>) -> Option<u64> {
        let stat = sys::stat_in(found.folder, found.name).ok()?;
        if !sys::kind(&stat).is_symlink() {
            return Some(sys::size(&stat));
        }
        let (base, path) = (&self.folder, found.name);
        let facts = self.access.facts_at(Place { base, path }, true);
        Some(facts.ok()?.stat.size)
    }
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

    /// Both are in order, and so is the result.
    fn merge(mut self, other: Self) -> Self {
        let Self { names, rows } = &mut self;
        rows.extend(other.rows.into_iter().map(|row| Row {
            offset: row.offset + names.len() as u32,
            ..row
        }));
        names.push_str(&other.names);
        // This sort finds the two runs.
        rows.sort_by(|a, b| a.compare(b, names));
        // In a folder that changes meanwhile, the halves can overlap.
        rows.dedup_by(|a, b| a.compare(b, names).is_eq());
        self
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
