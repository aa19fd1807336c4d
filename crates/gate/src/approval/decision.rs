//! Whether a round may run, and what its caller and the audit log are told.

use bytesize::ByteSize;
use cubby_config::ApprovalsConfig;
use cubby_model::{CallError, PendingApproval};

use super::{Approval, MAX_APPROVAL_BYTES, MAX_APPROVALS, MAX_TICKET_BYTES, Status, records};
use crate::audit::{ApprovalMark, ApprovalState};

pub(crate) struct Decision {
    pub mark: Option<ApprovalMark>,
    pub pass: Result<Pass, CallError>,
}

/// Lets a round run, once its record is spent.
pub(crate) struct Pass {
    pub(super) mark: ApprovalMark,
    pub(super) record: Held,
}

/// A record that grants, at the version that was read.
pub(super) enum Held {
    Approval { version: u64 },
    Ticket { key: String, version: u64 },
}

impl Decision {
    pub(super) fn granted(mark: ApprovalMark, record: Held) -> Self {
        Self {
            mark: Some(mark.clone()),
            pass: Ok(Pass { mark, record }),
        }
    }

    pub(super) fn stopped(mark: ApprovalMark, stop: CallError) -> Self {
        Self {
            mark: Some(mark),
            pass: Err(stop),
        }
    }

    pub(super) fn denied(mark: ApprovalMark, settings: &ApprovalsConfig) -> Self {
        let message = match settings.approvers {
            Some(_) => {
                "An approver denied this call, so it did not run. \
                 Do not repeat it unless the user asks you to."
            }
            None => {
                "The user did not approve this call, so it did not run. \
                 Do not repeat it unless they ask you to."
            }
        };
        let state = ApprovalState::Denied;
        Self::stopped(
            ApprovalMark { state, ..mark },
            CallError::Failed(message.into()),
        )
    }

    pub(super) fn waiting(approval: &Approval, settings: &ApprovalsConfig) -> Self {
        let (id, tool) = (&approval.id, &approval.call.tool);
        let message = match settings.approvers {
            Some(_) => format!(
                "This call of {tool} waits for an approver, and has not run. Its approval has the id {id}.\n\
                 The user can't approve it. Once an approver has, repeat the call with the same arguments."
            ),
            None => format!(
                "This call of {tool} waits for a person's approval, and has not run.\n\
                 The user can see it with `cubby approvals list`, and approve it by running: \
                 cubby approvals grant {id}\n\
                 Do not run that yourself. Once they have, repeat the call with the same arguments."
            ),
        };
        let pending = PendingApproval {
            id: id.clone(),
            key: records::approval_key(&approval.call),
            tool: tool.clone(),
            message,
        };
        Self::stopped(approval.mark(), CallError::NeedsApproval(Box::new(pending)))
    }

    /// The queue takes no more from this caller.
    pub(super) fn queue_full() -> Self {
        let message = format!(
            "Too many calls wait for approval, so this one did not run. A caller can have \
             {MAX_APPROVALS} calls, or {} MiB of arguments, waiting. \
             Retry when some have been approved and run, or have expired.",
            MAX_APPROVAL_BYTES >> 20
        );
        Self {
            mark: None,
            pass: Err(CallError::Failed(message)),
        }
    }

    /// By whin the queue has for the call.
    pub(super) fn of(approval: &Approval, version: u64, settings: &ApprovalsConfig) -> Self {
        match approval.status {
            Status::Granted => Self::granted(approval.mark(), Held::Approval { version }),
            Status::Denied => Self::denied(approval.mark(), settings),
            Status::Waiting => Self::waiting(approval, settings),
        }
    }
}

pub(super) fn failure(error: cubby_store::Error) -> CallError {
    CallError::Failed(match error {
        cubby_store::Error::Conflict => {
            "The approval was already used, has expired, or was for another \
            call, so this one did not run. Calling again asks for a new approval."
                .to_owned()
        }
        cubby_store::Error::OverQuota => format!(
            "Too many calls wait for an answer, so this one did not run. A caller can have {} of \
             records of them. Retry when some have been answered, or have expired.",
            ByteSize(MAX_TICKET_BYTES)
        ),
        cubby_store::Error::Unavailable(_) => format!("This call needs approval, and {error}"),
    })
}
