//! Who runs and who waits. No waiting call has its slots free: each release lets in all that fit.

use std::collections::VecDeque;
use std::sync::Arc;

use ahash::HashMap;
use cubby_model::{Caller, PluginName};
use tokio::sync::oneshot;

use super::claim::{Claim, Counter, Kind};

#[derive(Default)]
pub struct Slots {
    running: HashMap<Counter, u32>,
    /// None is empty.
    lanes: Vec<Lane>,
}

/// Calls of one caller that wait for the same slots, the oldest first.
struct Lane {
    first: Arc<Claim>,
    waiters: VecDeque<Waiter>,
}

struct Waiter {
    claim: Arc<Claim>,
    /// Sent once its slots are taken for it. Dropped if it is pushed out of the queue.
    admitted: oneshot::Sender<()>,
}

impl Slots {
    /// The first of the claim's counters that is at its limit.
    pub fn obstacle<'c>(&self, claim: &'c Claim) -> Option<&'c Counter> {
        let is_full = |(counter, most): &&(Counter, u32)| self.count(counter) >= *most;
        claim.slots.iter().find(is_full).map(|(counter, _)| counter)
    }

    /// How many calls run, and how many wait.
    pub fn census(&self) -> (usize, usize) {
        let running = [Kind::Call, Kind::Task].map(|kind| self.count(&Counter::All(kind)) as usize);
        let waiting = self.lanes.iter().map(|lane| lane.waiters.len());
        (running.iter().sum(), waiting.sum())
    }

    pub fn take(&mut self, claim: &Claim) {
        for (counter, _) in &claim.slots {
            match self.running.get_mut(counter) {
                Some(count) => *count += 1,
                None => _ = self.running.insert(counter.clone(), 1),
            }
        }
    }

    pub fn release(&mut self, claim: &Claim) {
        for (counter, _) in &claim.slots {
            // Every call has these two, and there are few of them.
            let is_kept = matches!(counter, Counter::All(_) | Counter::Share(..));
            match self.running.get_mut(counter) {
                Some(count) if is_kept || *count > 1 => *count -= 1,
                _ => _ = self.running.remove(counter),
            }
        }
        while let Some(waiter) = self.next_to_run() {
            self.take(&waiter.claim);
            // Its receiver lives until it has left the queue, under this same lock.
            let _ = waiter.admitted.send(());
        }
    }

    /// Where that overfills the queue, the newest call of whoever has most in it gives way.
    pub fn enqueue(&mut self, claim: Arc<Claim>) -> oneshot::Receiver<()> {
        let (admitted, receiver) = oneshot::channel();
        let max_waiting = claim.max_waiting;
        let index = self.lane_of(&claim).unwrap_or_else(|| {
            let (first, waiters) = (claim.clone(), VecDeque::new());
            self.lanes.push(Lane { first, waiters });
            self.lanes.len() - 1
        });
        self.lanes[index]
            .waiters
            .push_back(Waiter { claim, admitted });
        if self
            .lanes
            .iter()
            .map(|lane| lane.waiters.len())
            .sum::<usize>()
            > max_waiting
        {
            let crowded = self.most_crowded(index);
            self.lanes[crowded].waiters.pop_back();
            self.lanes.retain(|lane| !lane.waiters.is_empty());
        }
        receiver
    }

    pub fn leave(&mut self, claim: &Arc<Claim>) {
        if let Some(index) = self.lane_of(claim) {
            self.lanes[index]
                .waiters
                .retain(|waiter| !Arc::ptr_eq(&waiter.claim, claim));
            self.lanes.retain(|lane| !lane.waiters.is_empty());
        }
    }

    fn count(&self, counter: &Counter) -> u32 {
        self.running.get(counter).copied().unwrap_or(0)
    }

    fn lane_of(&self, claim: &Claim) -> Option<usize> {
        let is_same =
            |lane: &Lane| lane.first.caller == claim.caller && lane.first.slots == claim.slots;
        self.lanes.iter().position(is_same)
    }

    /// The plugin that runs least goes first, and its lanes take turns.
    fn next_to_run(&mut self) -> Option<Waiter> {
        let lanes = self.lanes.iter().map(|lane| &lane.first).enumerate();
        let (index, _) = lanes
            .filter(|(_, claim)| self.obstacle(claim).is_none())
            .min_by_key(|(_, claim)| {
                self.count(&Counter::Share(claim.plugin.clone(), claim.kind))
            })?;
        let mut lane = self.lanes.remove(index);
        let waiter = lane.waiters.pop_front();
        if !lane.waiters.is_empty() {
            self.lanes.push(lane);
        }
        waiter
    }

    /// The lane of the plugin, and then the caller, with most calls waiting. On a tie, `newest`.
    fn most_crowded(&self, newest: usize) -> usize {
        let mut by_plugin = HashMap::<&PluginName, usize>::default();
        let mut by_caller = HashMap::<&Caller, usize>::default();
        for Lane { first, waiters } in &self.lanes {
            *by_plugin.entry(&first.plugin).or_default() += waiters.len();
            *by_caller.entry(&first.caller).or_default() += waiters.len();
        }
        let crowding = |&index: &usize| {
            let claim = &self.lanes[index].first;
            (
                by_plugin[&claim.plugin],
                by_caller[&claim.caller],
                index == newest,
            )
        };
        (0..self.lanes.len()).max_by_key(crowding).unwrap_or(newest)
    }
}
