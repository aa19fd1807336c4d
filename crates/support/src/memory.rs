//! One budget for the memory that grows with the load: instances, checks of large JSON, compilers,
//! and replies that their clients have not read yet.
//!
//! Work that is over the budget waits. As all of it could be waiting for each other's memory, one
//! piece at a time may overdraw. Replies exist already, so they never wait, and hold back the
//! work that would add to them instead.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::LazyLock;

use cubby_model::Caller;
use parking_lot::Mutex;
use tokio::sync::Notify;

static PROCESS: LazyLock<Budget> = LazyLock::new(|| Budget::new(u64::MAX));

pub fn limit() -> u64 {
    PROCESS.usage.lock().limit
}

pub fn set_limit(limit: u64) {
    PROCESS.change(|usage| usage.limit = limit);
}

/// Waits until some work is over the budget.
pub async fn shortage() {
    let overdrawn = PROCESS.overdrawn.notified();
    if !PROCESS.usage.lock().is_overdrawn {
        overdrawn.await;
    }
}

struct Budget {
    usage: Mutex<Usage>,
    changed: Notify,
    overdrawn: Notify,
}

#[derive(Default)]
struct Usage {
    limit: u64,
    working: u64,
    is_overdrawn: bool,
    unread: u64,
    unread_by: HashMap<Caller, u64>,
}

impl Budget {
    fn new(limit: u64) -> Self {
        Self {
            usage: Mutex::new(Usage {
                limit,
                ..Usage::default()
            }),
            changed: Notify::new(),
            overdrawn: Notify::new(),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Usage)) {
        change(&mut self.usage.lock());
        self.changed.notify_waiters();
    }
}

/// The memory of one piece of work, until this is dropped.
pub struct Reservation {
    budget: &'static Budget,
    caller: Option<Caller>,
    bytes: u64,
    overdraws: bool,
}

impl Reservation {
    /// An empty one, for work that `caller` or the host itself has asked for.
    pub fn new(caller: Option<Caller>) -> Self {
        Self {
            budget: &PROCESS,
            caller,
            bytes: 0,
            overdraws: false,
        }
    }

    /// Waits until there is room for `bytes` more.
    pub async fn grow(&mut self, bytes: u64) {
        loop {
            let changed = pin!(self.budget.changed.notified());
            if self.try_grow(bytes) {
                return;
            }
            changed.await;
        }
    }

    fn try_grow(&mut self, bytes: u64) -> bool {
        let usage = &mut *self.budget.usage.lock();
        let own_unread = self.caller.as_ref().and_then(|it| usage.unread_by.get(it));
        // A client that does not read holds up only itself.
        if own_unread.is_some_and(|unread| *unread > usage.limit / 4) {
            return false;
        }
        if !self.overdraws && usage.working + usage.unread + bytes > usage.limit {
            if usage.is_overdrawn || usage.unread > usage.limit / 2 {
                return false;
            }
            (usage.is_overdrawn, self.overdraws) = (true, true);
            self.budget.overdrawn.notify_waiters();
        }
        usage.working += bytes;
        self.bytes += bytes;
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.change(|usage| {
            usage.working -= self.bytes;
            usage.is_overdrawn &= !self.overdraws;
        });
    }
}

/// A message for a client. It counts against the budget until it is written and dropped.
pub struct Unread {
    budget: &'static Budget,
    caller: Caller,
    message: Vec<u8>,
}

impl Unread {
    pub fn new(caller: &Caller, message: Vec<u8>) -> Self {
        Self::within(&PROCESS, caller, message)
    }

    fn within(budget: &'static Budget, caller: &Caller, message: Vec<u8>) -> Self {
        let usage = &mut *budget.usage.lock();
        usage.unread += message.len() as u64;
        *usage.unread_by.entry(caller.clone()).or_default() += message.len() as u64;
        Self {
            budget,
            caller: caller.clone(),
            message,
        }
    }
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.message
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        let bytes = self.message.len() as u64;
        self.budget.change(|usage| {
            usage.unread -= bytes;
            match usage.unread_by.get_mut(&self.caller) {
                Some(own) if *own > bytes => *own -= bytes,
                _ => _ = usage.unread_by.remove(&self.caller),
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn budget(limit: u64) -> &'static Budget {
        Box::leak(Box::new(Budget::new(limit)))
    }

    fn work(budget: &'static Budget, caller: &Caller) -> Reservation {
        Reservation {
            budget,
            caller: Some(caller.clone()),
            bytes: 0,
            overdraws: false,
        }
    }

    #[test]
    fn one_piece_of_work_overdraws_and_the_next_waits_for_it() {
        let budget = budget(100);
        let [mut first, mut second] = [(); 2].map(|()| work(budget, &Caller::Local));
        assert!(first.try_grow(50) && second.try_grow(50));
        assert!(first.try_grow(30) && first.try_grow(30));

        let mut growing = pin!(second.grow(10));
        assert!(growing.as_mut().now_or_never().is_none());
        drop(first);
        assert!(growing.now_or_never().is_some());
    }

    #[test]
    fn unread_replies_hold_up_their_own_caller_first() {
        let budget = budget(100);
        let (slow, other) = (Caller::Token("slow".into()), Caller::Token("other".into()));
        let reply = Unread::within(budget, &slow, vec![0; 60]);
        assert!(!work(budget, &slow).try_grow(1));
        assert!(work(budget, &other).try_grow(40));
        assert!(!work(budget, &other).try_grow(41));

        drop(reply);
        assert!(work(budget, &slow).try_grow(100));
    }
}
