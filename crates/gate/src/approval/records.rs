//! Approvals as they are stored.

use std::time::{Duration, SystemTime};

use cubby_store::{Commit, Record};
use cubby_support::random;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Subject;

/// All callers' approvals share a scope, so that an approver can list them.
pub const EVERYONE: &str = "";

/// A call that waits in the [`ApprovalQueue`](super::ApprovalQueue), or has had its answer there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    pub id: String,
    pub status: Status,
    /// Who decided.
    pub by: Option<String>,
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

/// Lets one round of a call run, once. Its scope is the caller, and its key travels in the sealed
/// state of that round.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    /// The approval's id.
    pub id: String,
    pub fingerprint: String,
    /// With none, the round has to bring the caller's own yes.
    pub approved_by: Option<String>,
}

impl Record for Ticket {
    const OWNER: &str = "cubby/approval-tickets";
    const VERSION: u32 = 1;
}

pub fn approval_key(call: &Subject) -> String {
    caller_prefix(call) + &call.fingerprint()
}

pub fn caller_prefix(call: &Subject) -> String {
    format!("{}\n", call.caller)
}

/// Puts `record` under `key`, provided that the key is at `version`, or absent for none.
pub fn writing(key: &str, version: Option<u64>, record: &impl Record, until: Timestamp) -> Commit {
    Commit {
        checks: vec![(key.to_owned(), version)],
        writes: vec![record.put(key)],
        expires: until.try_into().ok(),
        ..Commit::default()
    }
}

/// Deletes `key`, provided that it is still at `version`.
pub fn deleting(key: &str, version: u64) -> Commit {
    Commit {
        checks: vec![(key.to_owned(), Some(version))],
        writes: vec![(key.to_owned(), None)],
        ..Commit::default()
    }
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
