//! The store in one SQLite file.

mod buckets;
mod connect;
mod writer;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Row, params};

use self::buckets::Buckets;
use self::connect::{connect, is_absent};
use self::writer::{Change, Writer};
use super::file_lock::FileLocks;
use super::migrations::Migrations;
use super::{Charge, Commit, Entry, Error, Lock, Result, Space, Store, first_key};

const MIGRATIONS: Migrations = &[include_str!("tables.sql")];

pub struct Sqlite {
    path: PathBuf,
    /// Idle connections: at most one for each thread that has read.
    readers: Mutex<Vec<Connection>>,
    writer: Writer,
    locks: FileLocks,
    buckets: Buckets,
}

impl Sqlite {
    pub fn new(data: &Path) -> Self {
        let path = data.join("store.sqlite");
        Self {
            readers: Mutex::default(),
            writer: Writer::new(path.clone()),
            locks: FileLocks::new(data.join("named.lock")),
            buckets: Buckets::new(data.join("rates.sqlite")),
            path,
        }
    }

    /// Reads on the calling thread: under WAL a reader waits for no writer, and is done sooner
    /// than another thread would wake. A database that does not exist reads as empty.
    fn read<T: Default>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let idle = self.readers.lock().pop();
        let db = match idle {
            Some(db) => db,
            None if is_absent(&self.path) => return Ok(T::default()),
            None => connect(&self.path, MIGRATIONS)?,
        };
        let found = read(&db)?;
        self.readers.lock().push(db);
        Ok(found)
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn get(&self, space: &Space, key: &str) -> Result<Option<Entry>> {
        self.read(|db| {
            db.prepare_cached(
                "SELECT key, value, version FROM entries
                 WHERE owner = ? AND scope = ? AND key = ? AND (expires IS NULL OR expires > ?)",
            )?
            .query_one(params![space.owner, space.scope, key, now()], entry)
            .optional()
        })
    }

    async fn scan(
        &self,
        space: &Space,
        prefix: &str,
        after: Option<&str>,
        limit: u32,
        max_bytes: u64,
    ) -> Result<Vec<Entry>> {
        let first = first_key(prefix, after);
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT key, value, version FROM entries
                 WHERE owner = ? AND scope = ? AND key >= ? AND (expires IS NULL OR expires > ?)
                 ORDER BY key LIMIT ?",
            )?;
            let mut rows = select.query(params![space.owner, space.scope, first, now(), limit])?;
            let (mut entries, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next()? {
                let entry = entry(row)?;
                if !entry.key.starts_with(prefix) {
                    break;
                }
                bytes += (entry.key.len() + entry.value.len()) as u64;
                entries.push(entry);
                if bytes >= max_bytes {
                    break;
                }
            }
            Ok(entries)
        })
    }

    async fn commit(&self, space: &Space, commit: Commit) -> Result<()> {
        self.writer
            .make(Change::Commit(space.clone(), commit))
            .await
    }

    async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        self.locks.lock(owner, name).await
    }

    async fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        self.locks.try_lock(owner, name)
    }

    async fn charge(&self, charges: Vec<Charge>) -> Result<Vec<Duration>> {
        self.buckets.charge(charges).await
    }

    async fn has_entries(&self, owner: &str) -> Result<bool> {
        self.read(|db| {
            db.prepare("SELECT 1 FROM usage WHERE owner = ?")?
                .exists([owner])
        })
    }

    async fn erase(&self, owner: &str) -> Result<()> {
        if is_absent(&self.path) {
            return Ok(());
        }
        self.writer.make(Change::Erase(owner.to_owned())).await
    }

    async fn verify(&self) -> Result<()> {
        let check = |db: &Connection| db.query_one("PRAGMA quick_check(1)", [], |row| row.get(0));
        match self.read::<Option<String>>(check)? {
            Some(fault) if fault != "ok" => Err(Error::Unavailable(format!(
                "{} is damaged: {fault}",
                self.path.display()
            ))),
            _ => Ok(()),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::of(error)
    }
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        key: row.get(0)?,
        value: row.get(1)?,
        version: row.get::<_, i64>(2)?.cast_unsigned(),
    })
}

fn now() -> i64 {
    millis(SystemTime::now())
}

fn millis(time: SystemTime) -> i64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_millis().try_into().unwrap_or(i64::MAX)
}
