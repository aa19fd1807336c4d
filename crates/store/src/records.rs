//! The host's own records: JSON that says which version of its format it has.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Commit, Entry, Error, Result, Space, Store};

pub trait Record: Serialize + DeserializeOwned {
    /// The owner of the spaces that hold records of this kind. It starts with `cubby/`.
    const OWNER: &str;
    const VERSION: u32;

    /// This record as a write of a [`Commit`].
    fn put(&self, key: impl Into<String>) -> (String, Option<Vec<u8>>) {
        let stored = Stored {
            version: Self::VERSION,
            record: self,
        };
        (
            key.into(),
            Some(serde_json::to_vec(&stored).expect("a record is JSON")),
        )
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    record: T,
}

/// The records of one kind.
pub struct Records<T> {
    store: Arc<dyn Store>,
    kind: PhantomData<fn() -> T>,
}

impl<T: Record> Records<T> {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            kind: PhantomData,
        }
    }

    /// The record, and the version of its key for a [`Commit`] to check.
    pub async fn get(&self, scope: &str, key: &str) -> Result<Option<(T, u64)>> {
        let entry = self.store.get(&Self::space(scope), key).await?;
        entry
            .map(|entry| Ok((Self::decode(&entry)?, entry.version)))
            .transpose()
    }

    /// The records in `scope` whose keys start with `prefix`, each with its key.
    pub async fn under(&self, scope: &str, prefix: &str) -> Result<Vec<(String, T)>> {
        let space = Self::space(scope);
        let entries = self.store.scan(&space, prefix, None, u32::MAX, u64::MAX);
        let decode = |entry: &Entry| Ok((entry.key.clone(), Self::decode(entry)?));
        entries.await?.iter().map(decode).collect()
    }

    pub async fn commit(&self, scope: &str, commit: Commit) -> Result<()> {
        self.store.commit(&Self::space(scope), commit).await
    }

    fn space(scope: &str) -> Space {
        Space {
            owner: T::OWNER.to_owned(),
            scope: scope.to_owned(),
        }
    }

    fn decode(entry: &Entry) -> Result<T> {
        let unreadable = |why| Error::Unavailable(format!("a record in {} {why}", T::OWNER));
        let damaged = |error| unreadable(format!("is damaged: {error}"));
        let stored: Stored<&RawValue> = serde_json::from_slice(&entry.value).map_err(damaged)?;
        if stored.version != T::VERSION {
            return Err(unreadable(format!(
                "is of format {}, from another version of cubby",
                stored.version
            )));
        }
        serde_json::from_str(stored.record.get()).map_err(damaged)
    }
}
