//! Approvals as they are stored.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::random;
use crate::store::{Commit, Record, Records, Result, Space, Store};

/// All callers' approvals share a scope, so that `cubby approvals` can list them.
pub const EVERYONE: &str = "";

/// A call that waits for `cubby approvals`, or has had its answer there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    pub id: String,
    pub status: Status,
    pub asked: Timestamp,
    pub expires: Timestamp,
    pub call: Subject,
}

impl Record for Approval {
    const OWNER: &str = "cubby/approvals";
    const VERSION: u32 = 1;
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
    /// The approval's id.
    pub id: String,
    pub fingerprint: String,
    /// If not, the round has to bring the person's yes.
    pub approved: bool,
}

impl Record for Ticket {
    const OWNER: &str = "cubby/approval-tickets";
    const VERSION: u32 = 1;
}

/// Where a record is, and the version at which it was read. None if it was absent.
pub struct Address {
    pub space: Space,
    pub key: String,
    version: Option<u64>,
}

impl Address {
    pub fn of_approval(call: &Subject) -> Self {
        Self::new::<Approval>(EVERYONE, caller_prefix(call) + &call.fingerprint())
    }

    pub fn of_ticket(call: &Subject, key: String) -> Self {
        Self::new::<Ticket>(&call.caller, key)
    }

    fn new<T: Record>(scope: &str, key: String) -> Self {
        let (owner, scope) = (T::OWNER.to_owned(), scope.to_owned());
        Self {
            space: Space { owner, scope },
            key,
            version: None,
        }
    }

    pub async fn read<T: Record>(&mut self, store: &Arc<dyn Store>) -> Result<Option<T>> {
        let records = Records::new(store.clone());
        let (record, version) = records.get(&self.space.scope, &self.key).await?.unzip();
        self.version = version;
        Ok(record)
    }

    /// A commit that holds only if the record is as it was read.
    pub fn deleting(&self) -> Commit {
        Commit {
            checks: vec![(self.key.clone(), self.version)],
            writes: vec![(self.key.clone(), None)],
            ..Commit::default()
        }
    }

    /// As [`Self::deleting`], with `record` in its place.
    pub fn writing(&self, record: &impl Record, expires: Timestamp) -> Commit {
        Commit {
            writes: vec![record.put(&self.key)],
            expires: expires.try_into().ok(),
            ..self.deleting()
        }
    }
}

pub fn caller_prefix(call: &Subject) -> String {
    format!("{}\n", call.caller)
}

pub fn expiry(lifetime: Duration) -> Timestamp {
    let end = SystemTime::now().checked_add(lifetime);
    end.and_then(|end| end.try_into().ok())
        .unwrap_or(Timestamp::MAX)
}

/// Short enough to type.
pub fn new_id() -> String {
    hex::encode(random::bytes::<5>())
}
