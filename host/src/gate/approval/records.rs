//! Approvals as they are stored.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use ring::rand::{SecureRandom, SystemRandom};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::store::{Commit, Entry, Error, Result, Space, Store};

pub const FORMAT: u32 = 1;

/// A call that waits for `cubby approvals`, or has had its answer there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    pub(super) format: u32,
    pub id: String,
    pub status: Status,
    pub asked: Timestamp,
    pub expires: Timestamp,
    pub call: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Waiting,
    Granted,
    Denied,
}

/// Lets one round of a call run, once. Its key travels in the sealed state of that round.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub format: u32,
    /// The approval's id.
    pub id: String,
    pub fingerprint: String,
    /// If not, the round has to bring the person's yes.
    pub approved: bool,
}

/// Where a record is, and the version at which it was read. None if it was absent.
#[derive(Clone)]
pub struct Address {
    pub space: Space,
    pub key: String,
    pub version: Option<u64>,
}

impl Address {
    /// All callers share the space, so that `cubby approvals` can list it.
    pub fn of_approval(call: &Subject) -> Self {
        Self::new(
            approvals_space(),
            caller_prefix(&call.caller) + &call.fingerprint(),
        )
    }

    pub fn of_ticket(call: &Subject, key: String) -> Self {
        let (owner, scope) = ("cubby/approval-tickets".to_owned(), call.caller.clone());
        Self::new(Space { owner, scope }, key)
    }

    fn new(space: Space, key: String) -> Self {
        Self {
            space,
            key,
            version: None,
        }
    }

    pub async fn read<T: DeserializeOwned>(&mut self, store: &dyn Store) -> Result<Option<T>> {
        let entry = store.get(&self.space, &self.key).await?;
        self.version = entry.as_ref().map(|entry| entry.version);
        entry.as_ref().map(decode).transpose()
    }

    /// A commit that holds only if the record is as it was read.
    pub fn replacing(&self, value: Option<Vec<u8>>) -> Commit {
        Commit {
            checks: vec![(self.key.clone(), self.version)],
            writes: vec![(self.key.clone(), value)],
            ..Commit::default()
        }
    }

    pub fn writing(&self, record: &impl Serialize, expires: Timestamp) -> Commit {
        let value = serde_json::to_vec(record).expect("a record is JSON");
        Commit {
            expires: expires.try_into().ok(),
            ..self.replacing(Some(value))
        }
    }
}

pub fn approvals_space() -> Space {
    let (owner, scope) = ("cubby/approvals".to_owned(), String::new());
    Space { owner, scope }
}

pub fn caller_prefix(caller: &str) -> String {
    format!("{caller}\n")
}

pub fn decode<T: DeserializeOwned>(entry: &Entry) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let unreadable = |error| Error::Unavailable(format!("an approval is unreadable: {error}"));
    let Versioned { format } = serde_json::from_slice(&entry.value).map_err(unreadable)?;
    if format != FORMAT {
        return Err(Error::Unavailable(format!(
            "an approval has format {format}: upgrade cubby"
        )));
    }
    serde_json::from_slice(&entry.value).map_err(unreadable)
}

pub fn expiry(lifetime: Duration) -> Timestamp {
    let end = SystemTime::now().checked_add(lifetime);
    end.and_then(|end| end.try_into().ok())
        .unwrap_or(Timestamp::MAX)
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the system has random bytes");
    hex::encode(bytes)
}
