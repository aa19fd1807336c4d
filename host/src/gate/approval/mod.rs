//! Calls that wait for a person.
//!
//! Every round of such a call deletes one record from the store before the plugin runs: an
//! [`Approval`] granted at the command line, or a ticket. Only one of any number of racing or
//! replayed rounds can. A round that is not the last leaves a new ticket for the next.

mod desk;
mod form;
mod records;
mod subject;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use self::records::{Address, EVERYONE, Ticket};
pub use self::records::{Approval, Status};
pub use self::subject::{Subject, canonical};
use super::audit::{ApprovalMark, ApprovalState};
use super::questions::{self, APPROVAL_KEY};
use crate::model::{Request, Round, Stop};
use crate::random;
use crate::store::{self, Records, Store};

/// What one caller may have in the store at a time.
const MAX_APPROVALS: usize = 100;
const MAX_APPROVAL_BYTES: usize = 32 << 20;
const MAX_TICKET_BYTES: u64 = 1 << 20;

pub struct Approvals {
    store: Arc<dyn Store>,
}

pub(super) struct Verdict {
    pub mark: Option<ApprovalMark>,
    pub pass: Result<Pass, Stop>,
}

/// A record that lets a round run, once it is spent.
pub(super) struct Pass {
    id: String,
    record: Address,
}

impl Verdict {
    fn granted(id: String, record: Address) -> Self {
        let mark = ApprovalMark {
            id: id.clone(),
            state: ApprovalState::Granted,
        };
        Self {
            mark: Some(mark),
            pass: Ok(Pass { id, record }),
        }
    }

    fn stopped(id: String, state: ApprovalState, stop: Stop) -> Self {
        Self {
            mark: Some(ApprovalMark { id, state }),
            pass: Err(stop),
        }
    }

    fn denied(id: String) -> Self {
        let message = "The user did not approve this call, so it did not run. \
                       Do not repeat it unless they ask you to.";
        Self::stopped(id, ApprovalState::Denied, Stop::Failed(message.to_owned()))
    }
}

impl Approvals {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store }
    }

    /// Whether this round may run. Asks for approval where there is none yet.
    pub(super) async fn judge(
        &self,
        request: &Request,
        call: &Subject,
        lifetime: Duration,
    ) -> Verdict {
        let verdict = match &request.round.approval {
            Some(ticket) => self.judge_ticket(&request.round, call, ticket).await,
            None => self.judge_first_round(request, call, lifetime).await,
        };
        verdict.unwrap_or_else(|error| Verdict {
            mark: None,
            pass: Err(failure(error)),
        })
    }

    pub(super) async fn spend(&self, pass: &Pass) -> Result<(), Stop> {
        self.remove(&pass.record).await.map_err(failure)
    }

    /// The ticket for the next round of an approved call.
    pub(super) async fn extend(
        &self,
        pass: Pass,
        call: &Subject,
        lifetime: Duration,
    ) -> Result<String, Stop> {
        self.issue_ticket(pass.id, call, true, lifetime)
            .await
            .map_err(failure)
    }

    async fn judge_ticket(
        &self,
        round: &Round,
        call: &Subject,
        key: &str,
    ) -> store::Result<Verdict> {
        let mut address = Address::of_ticket(call, key.to_owned());
        let ticket = address.read::<Ticket>(&self.store).await?;
        let ticket = ticket.filter(|ticket| ticket.fingerprint == call.fingerprint());
        let ticket = ticket.ok_or(store::Error::Conflict)?;
        let answer = round.answers.get(APPROVAL_KEY);
        if ticket.approved || answer.is_some_and(|answer| form::is_yes(answer.get())) {
            return Ok(Verdict::granted(ticket.id, address));
        }
        self.remove(&address).await?;
        Ok(Verdict::denied(ticket.id))
    }

    async fn judge_first_round(
        &self,
        request: &Request,
        call: &Subject,
        lifetime: Duration,
    ) -> store::Result<Verdict> {
        let mut address = Address::of_approval(call);
        let approval = loop {
            match address.read::<Approval>(&self.store).await? {
                Some(answered) if answered.status != Status::Waiting => break answered,
                _ if form::can_be_shown(request) => {
                    return self.ask_client(request, call, lifetime).await;
                }
                Some(waiting) => break waiting,
                None => match self.file(&address, call, lifetime).await {
                    // The same call was filed by another at this moment.
                    Err(store::Error::Conflict) => {}
                    filed => break filed?,
                },
            }
        };
        let Approval { id, status, .. } = approval;
        Ok(match status {
            Status::Granted => Verdict::granted(id, address),
            Status::Denied => Verdict::denied(id),
            Status::Waiting => {
                let message = format!(
                    "This call of {} waits for a person's approval, and has not run.\n\
                     The user can see it with `cubby approvals list`, and approve it by running: \
                     cubby approvals grant {id}\n\
                     Do not run that yourself. Once they have, repeat the call with the same arguments.",
                    call.tool
                );
                Verdict::stopped(id, ApprovalState::Waiting, Stop::Failed(message))
            }
        })
    }

    async fn ask_client(
        &self,
        request: &Request,
        call: &Subject,
        lifetime: Duration,
    ) -> store::Result<Verdict> {
        let id = records::new_id();
        let ticket = self.issue_ticket(id.clone(), call, false, lifetime).await?;
        let round = Round {
            approval: Some(ticket),
            ..request.round.clone()
        };
        let stop = questions::ask(APPROVAL_KEY, form::question(call), round);
        Ok(Verdict::stopped(id, ApprovalState::Asked, stop))
    }

    /// Leaves the call for `cubby approvals`.
    async fn file(
        &self,
        address: &Address,
        call: &Subject,
        lifetime: Duration,
    ) -> store::Result<Approval> {
        let approvals = Records::<Approval>::new(self.store.clone());
        let filed = approvals
            .under(EVERYONE, &records::caller_prefix(call))
            .await?;
        let sizes = filed
            .iter()
            .map(|(_, approval)| approval.call.arguments.get().len());
        if filed.len() >= MAX_APPROVALS || sizes.sum::<usize>() >= MAX_APPROVAL_BYTES {
            return Err(store::Error::OverQuota);
        }
        let approval = Approval {
            id: records::new_id(),
            status: Status::Waiting,
            asked: Timestamp::now(),
            expires: records::expiry(lifetime),
            call: call.clone(),
        };
        let commit = address.writing(&approval, approval.expires);
        self.store.commit(&address.space, commit).await?;
        Ok(approval)
    }

    async fn issue_ticket(
        &self,
        id: String,
        call: &Subject,
        approved: bool,
        lifetime: Duration,
    ) -> store::Result<String> {
        let address = Address::of_ticket(call, random::id());
        let ticket = Ticket {
            id,
            fingerprint: call.fingerprint(),
            approved,
        };
        let mut commit = address.writing(&ticket, records::expiry(lifetime));
        commit.quota = Some(MAX_TICKET_BYTES);
        self.store.commit(&address.space, commit).await?;
        Ok(address.key)
    }

    async fn remove(&self, record: &Address) -> store::Result<()> {
        self.store.commit(&record.space, record.deleting()).await
    }
}

fn failure(error: store::Error) -> Stop {
    Stop::Failed(match error {
        store::Error::Conflict => "The approval was already used, has expired, or was for another \
            call, so this one did not run. Calling again asks for a new approval."
            .to_owned(),
        store::Error::OverQuota => "Too many calls wait for approval, so this one did not run. \
            Retry when some have been approved and run, or have expired."
            .to_owned(),
        store::Error::Unavailable(_) => format!("This call needs approval, and {error}"),
    })
}
