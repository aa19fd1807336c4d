//! Lets an editor's call wait for a person, so that one yes is all that it takes.

use cubby_gate::APPROVAL_KEY;
use cubby_model::{Caller, PendingApproval, Progress, Request};
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep_until;

use super::Server;
use super::exchange::Exchange;

/// Each looks at the store several times a second. Further calls are answered at once.
const MAX_WAITING: usize = 64;

pub struct Waiting {
    slots: Semaphore,
    /// The call that last began to wait for the local user.
    latest: watch::Sender<Option<PendingApproval>>,
}

impl Default for Waiting {
    fn default() -> Self {
        Self {
            slots: Semaphore::new(MAX_WAITING),
            latest: watch::Sender::default(),
        }
    }
}

impl Server {
    /// Changes whenever another call begins to wait for the local user.
    pub fn waiting_calls(&self) -> watch::Receiver<Option<PendingApproval>> {
        self.waiting.latest.subscribe()
    }
}

impl Exchange {
    /// A program is told at once, and a client that follows a task has its own way to wait.
    pub fn waits_for_approval(&self) -> bool {
        self.client.profile.is_some() && !self.asks_for_task()
    }

    /// Whether there was a decision while the client was still there. `request` is then ready to
    /// go through the gate again, which checks everything anew.
    pub async fn wait_for_decision(
        &self,
        pending: &PendingApproval,
        request: &mut Request,
    ) -> bool {
        let Ok(_place) = self.server.waiting.slots.try_acquire() else {
            return false;
        };
        self.announce(pending, request);
        let session = self.peer.session.as_ref();
        // Without a session, a client that leaves has this future dropped.
        let left = session.map(|it| it.hung_up.clone()).unwrap_or_default();
        tokio::select! {
            biased;
            () = left.cancelled() => return false,
            () = self.server.closed() => return false,
            () = sleep_until(self.deadline().into()) => return false,
            () = self.server.gate.decided(pending) => {}
        }
        request.client_left = Some(left);
        request.round.approval = None;
        request.round.answers.remove(APPROVAL_KEY);
        // The question was put already, and went unanswered.
        request.offers_forms = false;
        !self.peer.outlet.is_closed()
    }

    fn announce(&self, pending: &PendingApproval, request: &Request) {
        if let Some(sink) = &request.sink {
            sink.progress(Progress {
                done: 0.0,
                total: None,
                message: Some(format!("Waiting for approval {}", pending.id)),
            });
        }
        if request.caller == Caller::Local {
            self.server.waiting.latest.send_if_modified(|last| {
                let before = last.replace(pending.clone());
                before.is_none_or(|before| before.id != pending.id)
            });
        }
    }
}
