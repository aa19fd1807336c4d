//! A task's record, and how each revision reports it.

use std::time::SystemTime;

use cubby_config::Limits;
use cubby_model::Json;
use cubby_store::Record;
use cubby_support::random;
use humantime::format_rfc3339_millis;
use serde::{Deserialize, Serialize};

use super::POLL_INTERVAL;
use crate::questions::{Answers, Asks};
use crate::wire::json::Members;
use crate::{Revision, RpcError};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub state: State,
    /// The latest progress, in words.
    pub progress: Option<String>,
    created: SystemTime,
    updated: SystemTime,
    pub expires: SystemTime,
}

impl Record for Task {
    const OWNER: &str = "cubby/tasks";
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Working,
    /// It goes on once no question is open.
    Asking {
        open: Asks,
        answers: Answers,
    },
    /// With the tool's result, as `results::to_json` writes it.
    Completed {
        result: Json,
        is_error: bool,
    },
    Failed(RpcError),
    Cancelled,
}

impl Task {
    pub fn new() -> Self {
        let now = SystemTime::now();
        Self {
            id: random::id(),
            state: State::Working,
            progress: None,
            created: now,
            updated: now,
            expires: now,
        }
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.state, State::Working | State::Asking { .. })
    }

    pub fn open_questions(&self) -> Option<&Asks> {
        match &self.state {
            State::Asking { open, .. } if !open.is_empty() => Some(open),
            _ => None,
        }
    }

    /// Notes a change, and makes the record last for as long as its state may.
    pub fn touch(&mut self, limits: &Limits) {
        self.updated = SystemTime::now();
        self.expires = self.updated + limits.retention;
        if !self.has_ended() {
            self.expires += limits.task_timeout.max(limits.approval_lifetime);
        }
    }

    pub fn status(&self, revision: Revision) -> &'static str {
        match self.state {
            State::Asking { .. } if self.open_questions().is_some() => "input_required",
            State::Working | State::Asking { .. } => "working",
            State::Completed { is_error, .. } if is_error && !revision.is_stateless() => "failed",
            State::Completed { .. } => "completed",
            State::Failed(_) => "failed",
            State::Cancelled => "cancelled",
        }
    }

    /// The members of MCP's `Task`.
    pub fn write(&self, out: &mut Members, revision: Revision) {
        out.value("taskId", &self.id);
        out.value("status", self.status(revision));
        let message = match &self.state {
            State::Working | State::Asking { .. } => self.progress.as_deref(),
            State::Failed(error) => Some(error.message.as_str()),
            State::Completed { .. } | State::Cancelled => None,
        };
        out.text_if_some("statusMessage", message);
        let time = |at| format_rfc3339_millis(at).to_string();
        out.value("createdAt", time(self.created));
        out.value("lastUpdatedAt", time(self.updated));
        let (ttl, poll_interval) = if revision.is_stateless() {
            ("ttlMs", "pollIntervalMs")
        } else {
            ("ttl", "pollInterval")
        };
        let lifetime = self.expires.duration_since(self.created);
        out.value(ttl, lifetime.unwrap_or_default().as_millis());
        out.value(poll_interval, POLL_INTERVAL.as_millis());
    }
}
