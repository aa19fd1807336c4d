//! Calls that wait for a person.
//!
//! Every round of such a call deletes one record from the store before the plugin runs: an
//! [`Approval`] granted in the [`ApprovalQueue`], or a ticket. Only one of any number of racing or
//! replayed rounds can. A round that is not the last leaves a new ticket for the next.

mod decision;
mod form;
mod queue;
mod records;
mod subject;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use cubby_config::{Config, Home};
use cubby_model::{CallError, PendingApproval, Request, Round};
use cubby_store::{Records, Result as StoreResult, Store};
use cubby_support::random;
use jiff::Timestamp;

pub(super) use self::decision::Decision;
use self::decision::{Held, Pass, failure};
pub use self::queue::{ApprovalQueue, QueueError};
pub use self::records::{Approval, Status};
use self::records::{EVERYONE, Ticket};
pub use self::subject::{Subject, canonical};
use super::Gate;
use super::audit::{ApprovalMark, ApprovalState};
use super::questions::{self, APPROVAL_KEY};

/// What one caller may have in the store at a time.
const MAX_APPROVALS: usize = 100;
const MAX_APPROVAL_BYTES: usize = 32 << 20;
const MAX_TICKET_BYTES: u64 = 1 << 20;

/// The decision may be made in any process, and a person does not notice this delay.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Gate {
    /// Waits until the call is granted or denied, or its approval is gone.
    pub async fn decided(&self, pending: &PendingApproval) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match self.approvals.filed.get(EVERYONE, &pending.key).await {
                Ok(Some((approval, _))) if approval.status == Status::Waiting => {}
                Ok(_) | Err(_) => return,
            }
        }
    }
}

pub(super) struct Approvals {
    filed: Records<Approval>,
    tickets: Records<Ticket>,
    home: Home,
}

impl Approvals {
    pub fn new(home: &Home, store: Arc<dyn Store>) -> Self {
        Self {
            filed: Records::new(store.clone()),
            tickets: Records::new(store),
            home: home.clone(),
        }
    }

    /// Whether this round may run. Asks for approval where there is none yet.
    pub async fn judge(&self, request: &Request, call: &Subject, config: &Config) -> Decision {
        let decision = match &request.round.approval {
            Some(ticket) => self.judge_ticket(request, call, ticket, config).await,
            None => self.judge_first_round(request, call, config).await,
        };
        decision.unwrap_or_else(|error| Decision {
            mark: None,
            pass: Err(failure(error)),
        })
    }

    pub async fn spend(&self, pass: &Pass, call: &Subject) -> Result<(), CallError> {
        let spent = match &pass.record {
            Held::Approval { version } => {
                let commit = records::deleting(&records::approval_key(call), *version);
                self.filed.commit(EVERYONE, commit).await
            }
            Held::Ticket { key, version } => self.void_ticket(call, key, *version).await,
        };
        spent.map_err(failure)
    }

    /// The ticket for the next round of an approved call.
    pub async fn extend(
        &self,
        pass: Pass,
        call: &Subject,
        config: &Config,
    ) -> Result<String, CallError> {
        let issued = self.issue_ticket(&pass.mark, call, config).await;
        issued.map_err(failure)
    }

    async fn judge_ticket(
        &self,
        request: &Request,
        call: &Subject,
        key: &str,
        config: &Config,
    ) -> StoreResult<Decision> {
        let ticket = self.tickets.get(&call.caller, key).await?;
        let ticket = ticket.filter(|(ticket, _)| ticket.fingerprint == call.fingerprint());
        let (ticket, version) = ticket.ok_or(cubby_store::Error::Conflict)?;
        let answer = request.round.answers.get(APPROVAL_KEY);
        let is_yes =
            ticket.approved_by.is_some() || answer.is_some_and(|answer| form::is_yes(answer.get()));
        let by = ticket.approved_by.unwrap_or_else(|| call.caller.clone());
        // Approvers were named after the caller was asked.
        if by == call.caller && config.approvals.approvers.is_some() {
            return self.judge_first_round(request, call, config).await;
        }
        let mark = ApprovalMark {
            id: ticket.id,
            state: ApprovalState::Granted,
            by: Some(by),
        };
        if is_yes {
            let key = key.to_owned();
            return Ok(Decision::granted(mark, Held::Ticket { key, version }));
        }
        self.void_ticket(call, key, version).await?;
        // An agent that runs unattended cancels each question unseen.
        if request.waits_for_approval && answer.is_some_and(|it| form::is_cancelled(it.get())) {
            let unasked = Request {
                offers_forms: false,
                ..request.clone()
            };
            return self.judge_first_round(&unasked, call, config).await;
        }
        Ok(Decision::denied(mark, &config.approvals))
    }

    async fn judge_first_round(
        &self,
        request: &Request,
        call: &Subject,
        config: &Config,
    ) -> StoreResult<Decision> {
        let (key, settings) = (records::approval_key(call), &config.approvals);
        let asks_caller = settings.approvers.is_none() && request.offers_forms;
        loop {
            return match self.filed.get(EVERYONE, &key).await? {
                Some((filed, version)) if filed.status != Status::Waiting || !asks_caller => {
                    Ok(Decision::of(&filed, version, settings))
                }
                _ if asks_caller => self.ask_caller(request, call, config).await,
                _ => match self.file(&key, call, config).await {
                    // The same call was filed by another at this moment.
                    Err(cubby_store::Error::Conflict) => continue,
                    Err(cubby_store::Error::OverQuota) => Ok(Decision::queue_full()),
                    filed => Ok(Decision::waiting(&filed?, settings)),
                },
            };
        }
    }

    async fn ask_caller(
        &self,
        request: &Request,
        call: &Subject,
        config: &Config,
    ) -> StoreResult<Decision> {
        let mark = ApprovalMark {
            id: records::new_id(),
            state: ApprovalState::Asked,
            by: None,
        };
        let round = Round {
            approval: Some(self.issue_ticket(&mark, call, config).await?),
            ..request.round.clone()
        };
        let stop = questions::ask(APPROVAL_KEY, form::question(call), round);
        Ok(Decision::stopped(mark, stop))
    }

    /// Leaves the call in the queue.
    async fn file(&self, key: &str, call: &Subject, config: &Config) -> StoreResult<Approval> {
        let prefix = records::caller_prefix(call);
        let filed = self.filed.under(EVERYONE, &prefix).await?;
        let sizes = filed
            .iter()
            .map(|(_, approval)| approval.call.arguments.get().len());
        if filed.len() >= MAX_APPROVALS || sizes.sum::<usize>() >= MAX_APPROVAL_BYTES {
            return Err(cubby_store::Error::OverQuota);
        }
        let approval = Approval {
            id: records::new_id(),
            status: Status::Waiting,
            by: None,
            asked: Timestamp::now(),
            expires: records::expiry(config.limits.approval_lifetime),
            call: call.clone(),
        };
        let commit = records::writing(key, None, &approval, approval.expires);
        self.filed.commit(EVERYONE, commit).await?;
        webhook::announce(&approval, config, &self.home).await;
        Ok(approval)
    }

    async fn issue_ticket(
        &self,
        mark: &ApprovalMark,
        call: &Subject,
        config: &Config,
    ) -> StoreResult<String> {
        let ticket = Ticket {
            id: mark.id.clone(),
            fingerprint: call.fingerprint(),
            approved_by: mark.by.clone(),
        };
        let key = random::id();
        let until = records::expiry(config.limits.approval_lifetime);
        let mut commit = records::writing(&key, None, &ticket, until);
        commit.quota = Some(MAX_TICKET_BYTES);
        self.tickets.commit(&call.caller, commit).await?;
        Ok(key)
    }

    async fn void_ticket(&self, call: &Subject, key: &str, version: u64) -> StoreResult<()> {
        let commit = records::deleting(key, version);
        self.tickets.commit(&call.caller, commit).await
    }
}
