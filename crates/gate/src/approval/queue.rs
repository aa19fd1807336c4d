//! Approvals from the side of the person who gives them. Every decision on a waiting call is made
//! here, whether at the command line, on a page or over HTTP.

use std::sync::Arc;

use cubby_config::{Config, Home};
use cubby_model::{Caller, RequestId};
use cubby_store::{Records, Store};

use super::records::{self, Approval, EVERYONE, Status};
use crate::audit::{ApprovalMark, ApprovalState, Audit, Method, Outcome, Record};

pub struct ApprovalQueue {
    approvals: Records<Approval>,
    audit: Audit,
}

#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    #[error("{0} may not approve calls: `approvals.approvers` in cubby.toml does not name them")]
    NotApprover(Caller),
    #[error("this is {0}'s own call, so another approver has to decide")]
    OwnCall(Caller),
    #[error("no approval has the id {0}; it may have been used, or have expired")]
    Unknown(String),
    /// `Conflict` if the approval was used or decided at the same moment.
    #[error(transparent)]
    Store(#[from] cubby_store::Error),
}

impl ApprovalQueue {
    pub fn new(home: &Home, store: Arc<dyn Store>) -> Self {
        Self {
            approvals: Records::new(store),
            audit: Audit::new(home),
        }
    }

    /// Those that are neither used nor expired, the oldest first.
    pub async fn list(&self, by: &Caller, config: &Config) -> Result<Vec<Approval>, QueueError> {
        // Whoever is local can read the store itself.
        if *by != Caller::Local {
            check_approver(by, config)?;
        }
        let all = self.approvals.under(EVERYONE, "").await?;
        let mut approvals: Vec<_> = all.into_iter().map(|(_, approval)| approval).collect();
        approvals.sort_by_key(|approval| approval.asked);
        Ok(approvals)
    }

    /// Records `by`'s answer, in the store and in the audit log.
    pub async fn decide(
        &self,
        id: &str,
        status: Status,
        by: &Caller,
        config: &Config,
    ) -> Result<Approval, QueueError> {
        check_approver(by, config)?;
        let found = self.find(id).await?;
        let (mut approval, version) = found.ok_or_else(|| QueueError::Unknown(id.to_owned()))?;
        if config.approvals.approvers.is_some() && approval.call.caller == by.to_string() {
            return Err(QueueError::OwnCall(by.clone()));
        }
        approval.status = status;
        approval.by = Some(by.to_string());
        approval.expires = records::expiry(config.limits.approval_lifetime);
        let key = records::approval_key(&approval.call);
        let commit = records::writing(&key, Some(version), &approval, approval.expires);
        self.approvals.commit(EVERYONE, commit).await?;
        if config.audit.enabled {
            self.log(&approval, config).await;
        }
        Ok(approval)
    }

    async fn find(&self, id: &str) -> cubby_store::Result<Option<(Approval, u64)>> {
        let has_id = |approval: &Approval| approval.id.eq_ignore_ascii_case(id);
        let all = self.approvals.under(EVERYONE, "").await?;
        let Some((key, _)) = all.iter().find(|(_, approval)| has_id(approval)) else {
            return Ok(None);
        };
        let versioned = self.approvals.get(EVERYONE, key).await?;
        Ok(versioned.filter(|(approval, _)| has_id(approval)))
    }

    async fn log(&self, approval: &Approval, config: &Config) {
        let call = &approval.call;
        let record = Record {
            name: Some(call.tool.as_str().into()),
            approval: Some(approval.mark()),
            ..Record::new(
                RequestId::next(),
                &call.caller,
                call.plugin.as_str(),
                &call.digest,
                Method::Approval,
                Outcome::Ok,
            )
        };
        self.audit.write(&record, &config.audit);
        self.audit.flush().await;
    }
}

impl Approval {
    pub(super) fn mark(&self) -> ApprovalMark {
        ApprovalMark {
            id: self.id.clone(),
            state: match self.status {
                Status::Granted => ApprovalState::Granted,
                Status::Denied => ApprovalState::Denied,
                Status::Waiting => ApprovalState::Waiting,
            },
            by: self.by.clone(),
        }
    }
}

fn check_approver(caller: &Caller, config: &Config) -> Result<(), QueueError> {
    let is_approver = match &config.approvals.approvers {
        Some(approvers) => approvers.admits(caller),
        None => *caller == Caller::Local,
    };
    is_approver
        .then_some(())
        .ok_or_else(|| QueueError::NotApprover(caller.clone()))
}
