//! Several reads and writes as one step.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};

use super::{Entry, Refusal, Write, decode, entry, host, refused};
use crate::{Result, bindings::state::Check};

/// Runs `body` and makes all its writes, or none if it fails.
///
/// If another call changed a key that `body` read, `body` runs again, so it should do nothing but
/// compute. Each repeat means that another call got through; the call's time limit bounds them.
///
/// ```
/// # use cubby_sdk::state;
/// let visits = state::transaction(|tx| {
///     let visits = tx.get::<u64>("visits")?.unwrap_or(0) + 1;
///     tx.set("visits", &visits)?;
///     Ok(visits)
/// });
/// assert_eq!(visits, Ok(1));
/// ```
pub fn transaction<T>(mut body: impl FnMut(&mut Transaction) -> Result<T>) -> Result<T> {
    loop {
        let mut transaction = Transaction::default();
        let result = body(&mut transaction);
        // Even a failure counts only if it came of a consistent view.
        let settled = if result.is_ok() && !transaction.writes.is_empty() {
            transaction.commit()?
        } else {
            transaction.is_current()?
        };
        if settled {
            return result;
        }
    }
}

/// The view of state inside [`transaction`]. It sees its own writes.
#[derive(Debug, Default)]
pub struct Transaction {
    /// The version at which each key was first read.
    reads: BTreeMap<String, Option<u64>>,
    writes: BTreeMap<String, Option<Vec<u8>>>,
}

impl Transaction {
    pub fn get<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.get_bytes(key)?
            .map(|value| decode(key, &value))
            .transpose()
    }

    pub fn get_bytes(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        if let Some(written) = self.writes.get(key) {
            return Ok(written.clone());
        }
        let (version, value) = entry(key)?
            .map(|entry| (entry.version, entry.value))
            .unzip();
        self.reads.entry(key.to_owned()).or_insert(version);
        Ok(value)
    }

    /// Counts an entry from [`scan`](super::scan) as read. That does not guard against new keys
    /// under the prefix: for those, have every writer change one key that this transaction reads.
    pub fn watch(&mut self, entry: &Entry) {
        self.reads
            .entry(entry.key.clone())
            .or_insert(Some(entry.version));
    }

    pub fn set(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.set_bytes(key, serde_json::to_vec(value)?);
        Ok(())
    }

    pub fn set_bytes(&mut self, key: &str, value: impl Into<Vec<u8>>) {
        self.writes.insert(key.to_owned(), Some(value.into()));
    }

    pub fn delete(&mut self, key: &str) {
        self.writes.insert(key.to_owned(), None);
    }

    /// False if something that was read has changed.
    fn commit(self) -> Result<bool> {
        let checks: Vec<_> = self
            .reads
            .into_iter()
            .map(|(key, version)| Check { key, version })
            .collect();
        let writes: Vec<_> = self
            .writes
            .into_iter()
            .map(|(key, value)| Write { key, value })
            .collect();
        match host::commit(&checks, &writes) {
            Ok(()) => Ok(true),
            Err(Refusal::Conflict) => Ok(false),
            Err(refusal) => Err(refused(refusal)),
        }
    }

    /// Reads again, as a call that only reads may not commit.
    fn is_current(&self) -> Result<bool> {
        for (key, version) in &self.reads {
            if entry(key)?.map(|entry| entry.version) != *version {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
