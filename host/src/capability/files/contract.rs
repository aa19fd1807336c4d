//! The functions of `cubby:plugin/files`.

use std::time::{Duration, Instant};

use rustix::fs::FileType;

use super::Files;
use super::access::{Access, Place};
use super::entries::Entries;
use super::fault::{ErrorCode, Fault, Intent, Result};
use super::sieve::Sieve;
use super::sys;
use crate::capability::bindings::cubby::plugin::files::{Error, Kind, Listing};
use crate::model::Exceeded;

/// A long listing gives way this often, so that a time limit or a cancellation reaches it.
const SLICE: Duration = Duration::from_millis(10);
const ENTRIES_BETWEEN_LOOKS: u32 = 128;

/// The outer error traps; the inner one goes to the plugin.
type Reply<T> = wasmtime::Result<std::result::Result<T, Error>>;

impl Files {
    /// The host holds no more for it than the plugin's own `memory`.
    pub async fn list_folder(&self, path: &str, with_sizes: bool, memory: u64) -> Reply<Listing> {
        let listing = self.access().list(from_root(path), with_sizes, memory);
        self.reply(listing.await)
    }

    pub fn real_path(&self, path: &str) -> Reply<String> {
        self.reply(self.access().real_path(from_root(path)))
    }

    fn reply<T>(&self, outcome: Result<T>) -> Reply<T> {
        let fault = match outcome {
            Ok(value) => return Ok(Ok(value)),
            Err(fault) => fault,
        };
        Ok(Err(match self.access().report(fault)? {
            ErrorCode::NoEntry => Error::NotFound,
            ErrorCode::NotDirectory => Error::NotAFolder,
            ErrorCode::Access | ErrorCode::NotPermitted => Error::Denied,
            ErrorCode::Loop => Error::Other("Too many levels of symbolic links".to_owned()),
            other => Error::Other(other.name().to_owned()),
        }))
    }
}

fn from_root(path: &str) -> Place<'_> {
    let path = match path.trim_start_matches('/') {
        "" if !path.is_empty() => ".",
        relative => relative,
    };
    Place { base: "/", path }
}

impl Access {
    async fn list(&self, place: Place<'_>, with_sizes: bool, memory: u64) -> Result<Listing> {
        let _slot = self.meter.slot()?;
        let (mut entries, folder) = self.at(place, true, Intent::Read, |folder| {
            Ok((Entries::open(&folder)?, folder))
        })?;
        let mut sieve = Sieve::new(&self.policy, folder.as_str().into());
        let mut table = Table::default();
        let (mut seen, mut since) = (0_u32, Instant::now());
        while let Some(entry) = entries.read()? {
            if let Some(name) = entry.name()
                && sieve.shows(&self.policy, name)
            {
                let size = with_sizes.then(|| self.size_of(&entries, folder.as_str(), name));
                table.push(name, entry.kind, size.flatten().unwrap_or(0));
            }
            seen = seen.wrapping_add(1);
            if seen.is_multiple_of(ENTRIES_BETWEEN_LOOKS) {
                if table.bytes() > memory {
                    return Err(Fault::Trap(Exceeded::Memory(memory).into()));
                }
                if since.elapsed() > SLICE {
                    tokio::task::yield_now().await;
                    since = Instant::now();
                }
            }
        }
        Ok(table.into_listing(with_sizes))
    }

    /// Of the entry, or of what it links to if the plugin may see that.
    fn size_of(&self, entries: &Entries, base: &str, path: &str) -> Option<u64> {
        let stat = entries.stat(path).ok()?;
        if !sys::kind(&stat).is_symlink() {
            return Some(sys::size(&stat));
        }
        Some(self.facts_at(Place { base, path }, true).ok()?.stat.size)
    }
}

/// Entries in the order of the disk, with all their names in one text.
#[derive(Default)]
struct Table {
    names: String,
    rows: Vec<Row>,
}

struct Row {
    /// The name's first bytes as a number, which settles most comparisons.
    start: u128,
    offset: usize,
    size: u64,
    length: u16,
    kind: Kind,
}

impl Table {
    fn push(&mut self, name: &str, kind: FileType, size: u64) {
        let mut start = [0; 16];
        let known = name.len().min(start.len());
        start[..known].copy_from_slice(&name.as_bytes()[..known]);
        self.rows.push(Row {
            start: u128::from_be_bytes(start),
            offset: self.names.len(),
            size,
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

    fn into_listing(self, with_sizes: bool) -> Listing {
        let Self { names, mut rows } = self;
        let name = |row: &Row| &names[row.offset..][..row.length.into()];
        rows.sort_unstable_by(|a, b| a.start.cmp(&b.start).then_with(|| name(a).cmp(name(b))));
        let mut sorted = String::with_capacity(names.len() + rows.len());
        for row in &rows {
            sorted.push_str(name(row));
            sorted.push('/');
        }
        let sizes = rows.iter().filter(|_| with_sizes).map(|row| row.size);
        Listing {
            names: sorted,
            sizes: sizes.collect(),
            kinds: rows.iter().map(|row| row.kind).collect(),
        }
    }
}
