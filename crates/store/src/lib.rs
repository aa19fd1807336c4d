//! What lasts: versioned keys and values, in spaces that can't see each other.

mod file_lock;
mod lock;
mod migrations;
mod notice;
pub mod postgres;
mod queue;
mod records;
mod sqlite;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use cubby_config::{Config, Home};
use ring::digest::{Digest, SHA256, digest};
use tokio::sync::broadcast;

pub use self::lock::Lock;
pub use self::notice::Notice;
pub use self::records::{Record, Records};

/// The store that `config` chooses. It touches no file and no server until it is first used.
pub fn open(home: &Home, config: &Config) -> Arc<dyn Store> {
    match &config.store.url {
        Some(url) => Arc::new(postgres::Postgres::new(url.clone(), home.clone())),
        None => Arc::new(sqlite::Sqlite::new(&home.data)),
    }
}

/// A set of keys of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    /// A plugin's name, or for the host's own records a name that starts with `cubby/`.
    pub owner: String,
    /// Whose keys these are, such as a caller's.
    pub scope: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    pub value: Vec<u8>,
    /// Changes with every write of the key, and never repeats.
    pub version: u64,
}

/// Writes that are made together, and only if every check holds.
#[derive(Clone, Default)]
pub struct Commit {
    /// Each key with the version that it must have, or with none if it must be absent.
    pub checks: Vec<(String, Option<u64>)>,
    /// Each key with its new value, or with none to delete it.
    pub writes: Vec<(String, Option<Vec<u8>>)>,
    /// When the written keys read as absent again.
    pub expires: Option<SystemTime>,
    /// The bytes past which the space may not grow.
    pub quota: Option<u64>,
    /// One more check. It is made at the last moment, so that a commit which had to wait can't
    /// follow the erasure of its owner.
    pub precondition: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Commit {
    fn check_precondition(&self) -> Result<()> {
        let holds = self.precondition.as_ref().is_none_or(|holds| holds());
        holds.then_some(()).ok_or(Error::Conflict)
    }
}

/// Adds to a bucket's debt, which time pays off. Both numbers are nanoseconds.
#[derive(Clone, Debug)]
pub struct Charge {
    pub bucket: String,
    /// Below zero for a refund.
    pub price: i64,
    pub max_debt: i64,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the value was changed by someone else")]
    Conflict,
    #[error("the storage quota is used up")]
    OverQuota,
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
}

impl Error {
    fn of(cause: impl Display) -> Self {
        Self::Unavailable(cause.to_string())
    }

    fn at(path: &Path, error: impl Display) -> Self {
        Self::Unavailable(format!("{}: {error}", path.display()))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Safe for any number of processes at once. No transaction outlasts a method.
#[async_trait]
pub trait Store: Send + Sync {
    async fn get(&self, space: &Space, key: &str) -> Result<Option<Entry>>;

    /// Up to `limit` entries under `prefix`, in byte order, from the first key past `after`.
    /// It stops early, after at least one entry, once it has read `max_bytes`.
    async fn scan(
        &self,
        space: &Space,
        prefix: &str,
        after: Option<&str>,
        limit: u32,
        max_bytes: u64,
    ) -> Result<Vec<Entry>>;

    /// Durable before it returns. After [`Error::Unavailable`] it may or may not have been made.
    async fn commit(&self, space: &Space, commit: Commit) -> Result<()>;

    /// As `commit`, but only while all of the locks are still held.
    async fn commit_holding(&self, space: &Space, commit: Commit, _: &[&Lock]) -> Result<()> {
        self.commit(space, commit).await
    }

    /// Waits until no one, in any process, holds `name` of `owner`.
    async fn lock(&self, owner: &str, name: &str) -> Result<Lock>;

    /// As `lock`, but gives none in place of waiting.
    async fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>>;

    /// Gives how long it is until each bucket has room. Only if all have now are they charged.
    /// A crash of the machine may forgive debts.
    async fn charge(&self, charges: Vec<Charge>) -> Result<Vec<Duration>>;

    /// Tells the other replicas, if this store has any, and does not wait.
    fn tell(&self, _: Notice) {}

    /// What the other replicas tell from now on. None if this store has no replicas.
    fn listen(&self) -> Option<broadcast::Receiver<Notice>> {
        None
    }

    /// Whether any space of `owner` has an entry.
    async fn has_entries(&self, owner: &str) -> Result<bool>;

    /// Deletes every space of `owner`.
    async fn erase(&self, owner: &str) -> Result<()>;

    /// Reads everything to look for damage, where no database server sees to that.
    async fn verify(&self) -> Result<()> {
        Ok(())
    }
}

/// Stands for something of an owner's, in stored data and between processes, so it must not change.
fn hash_of(owner: &str, name: &str) -> Digest {
    // Without the length, the end of one could pass for the start of the other.
    digest(&SHA256, format!("{}:{owner}{name}", owner.len()).as_bytes())
}

/// Where a scan starts.
fn first_key(prefix: &str, after: Option<&str>) -> String {
    // The first key past another is that key and a zero byte.
    let past = after.map(|key| format!("{key}\0"));
    past.unwrap_or_default().max(prefix.to_owned())
}

#[cfg(test)]
mod tests;
