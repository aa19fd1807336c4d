//! The requests that an instance has open. It runs only while there is one, and what it touches
//! goes in the log of each, since nothing shows which of them it was working for.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use cubby_model::text::shorten;
use cubby_model::{CallLog, Level, MAX_NOTICE_BYTES, PluginName, Progress, Sink};
use cubby_sandbox::{Allowance, Controls};
use parking_lot::Mutex;
use rmcp::model::ProgressToken;
use tokio::sync::watch;

const MAX_REPORTED: usize = 256;
const MAX_EARLY_PROGRESS: usize = 16;

#[derive(Default)]
pub struct Activity {
    /// What the instance has done since a call last began or ended.
    pub log: CallLog,
    allowance: Allowance,
    demand: watch::Sender<usize>,
    calls: Mutex<Vec<Arc<OpenCall>>>,
    /// `rmcp` tells a request's token only once it is sent, and the server may be quicker.
    early_progress: Mutex<VecDeque<(ProgressToken, Progress)>>,
    /// Marked as changed whenever a call is opened.
    opened: watch::Sender<()>,
    /// The refusals that a call has reported, by their actions.
    reported: Mutex<HashSet<String>>,
}

struct OpenCall {
    log: CallLog,
    sink: Option<Arc<dyn Sink>>,
    progress_token: Mutex<Option<ProgressToken>>,
}

/// Keeps the instance running.
pub struct Demand(Arc<Activity>);

/// Keeps the instance running for one call, whose log is complete once this is dropped.
pub struct CallGuard {
    call: Arc<OpenCall>,
    demand: Demand,
}

impl Activity {
    pub fn controls(&self) -> Controls {
        Controls {
            demand: self.demand.subscribe(),
            call_log: self.log.clone(),
            allowance: self.allowance.clone(),
        }
    }

    /// For a call that is about to open, and the host's own short requests. What happens
    /// meanwhile is logged with the next call.
    pub fn demand(self: &Arc<Self>) -> Demand {
        self.demand.send_modify(|count| *count += 1);
        Demand(self.clone())
    }

    pub fn open(self: &Arc<Self>, log: &CallLog, sink: Option<Arc<dyn Sink>>) -> CallGuard {
        let call = Arc::new(OpenCall {
            log: log.clone(),
            sink,
            progress_token: Mutex::default(),
        });
        self.change_calls(|calls| calls.push(call.clone()));
        self.allowance.renew();
        self.opened.send_replace(());
        let demand = self.demand();
        CallGuard { call, demand }
    }

    /// Its `changed` completes once a further call has been opened.
    pub fn further_calls(&self) -> watch::Receiver<()> {
        self.opened.subscribe()
    }

    pub fn has_open_call(&self) -> bool {
        !self.calls.lock().is_empty()
    }

    /// Has the refusals so far whose action `is_excused` show only in a call that fails.
    pub fn excuse_refusals(&self, mut is_excused: impl FnMut(&str) -> bool) {
        for refusal in self.log.read(|log| log.refusals.clone()) {
            if is_excused(&refusal.action) {
                self.log.excuse(&refusal.action);
            }
        }
    }

    fn change_calls(&self, change: impl FnOnce(&mut Vec<Arc<OpenCall>>)) {
        let mut calls = self.calls.lock();
        if !calls.is_empty() {
            // Else every result of a server that is refused its telemetry would advise granting that.
            let mut reported = self.reported.lock();
            self.excuse_refusals(|action| {
                reported.len() < MAX_REPORTED && !reported.insert(action.to_owned())
            });
            self.log.move_to(calls.iter().map(|call| &call.log));
        }
        change(&mut calls);
    }

    /// Calls `end` if `wait`, which starts anew after each request, completes while none is open.
    pub async fn when_idle<F: Future>(&self, wait: impl Fn() -> F, end: impl FnOnce(F::Output)) {
        let mut demand = self.demand.subscribe();
        loop {
            let is_idle = *demand.borrow_and_update() == 0;
            tokio::select! {
                biased;
                _ = demand.changed() => {}
                output = wait(), if is_idle => {
                    // While this is borrowed, no request can begin.
                    let count = demand.borrow();
                    if !count.has_changed() {
                        return end(output);
                    }
                }
            }
        }
    }

    pub fn progress(&self, token: &ProgressToken, mut progress: Progress) {
        progress.message = (progress.message).map(|it| shorten(&it, MAX_NOTICE_BYTES).into());
        let mut early = self.early_progress.lock();
        let is_meant = |call: &&Arc<OpenCall>| call.progress_token.lock().as_ref() == Some(token);
        match self.calls.lock().iter().find(is_meant) {
            Some(call) => call.report(progress),
            None => {
                if early.len() == MAX_EARLY_PROGRESS {
                    early.pop_front();
                }
                early.push_back((token.clone(), progress));
            }
        }
    }

    pub fn logged(&self, plugin: &PluginName, level: Level, message: &str) {
        self.log.logged(level, message);
        let calls = self.calls.lock();
        if let Some(sink) = calls.iter().rev().find_map(|call| call.sink.as_ref()) {
            sink.log(plugin, level, &shorten(message, MAX_NOTICE_BYTES));
        }
    }
}

impl OpenCall {
    fn report(&self, progress: Progress) {
        if let Some(sink) = &self.sink {
            sink.progress(progress);
        }
    }
}

impl CallGuard {
    pub fn hear_progress(&self, token: &ProgressToken) {
        let mut early = self.demand.0.early_progress.lock();
        *self.call.progress_token.lock() = Some(token.clone());
        for (meant, progress) in std::mem::take(&mut *early) {
            match meant == *token {
                true => self.call.report(progress),
                false => early.push_back((meant, progress)),
            }
        }
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        let is_other = |call: &Arc<OpenCall>| !Arc::ptr_eq(call, &self.call);
        self.demand.0.change_calls(|calls| calls.retain(is_other));
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        self.0.demand.send_modify(|count| *count -= 1);
    }
}
