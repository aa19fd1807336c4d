//! The sessions of clients from before 2026-07-28. None expires: one ends when its client says
//! so, or to make room for another.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use cubby_model::Caller;
use cubby_protocol::{Peer, Revision, Session};
use cubby_support::random;
use http::StatusCode;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::events::Outbox;
use super::response::{Rejection, Result};

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, Slot>>);

struct Slot {
    entry: Arc<Entry>,
    last_used: Instant,
}

/// Each open stream and each request holds its session's entry.
pub struct Entry {
    pub id: String,
    caller: Caller,
    pub session: Arc<Session>,
    /// With HTTP+SSE, the one stream that carries all that the server sends.
    pub channel: Option<Arc<Outbox>>,
    listener: Mutex<Option<DropGuard>>,
}

impl Entry {
    /// `caller` is the session's, but with the groups and scopes that its token has now.
    pub fn peer(&self, caller: Caller, outlet: Arc<Outbox>) -> Peer {
        Peer {
            caller,
            session: Some(self.session.clone()),
            presumed: Revision::V2024_11_05,
            outlet,
        }
    }

    /// Ends the stream that has listened so far, and gives what will end the new one.
    pub fn replace_listener(&self) -> CancellationToken {
        let replaced = CancellationToken::new();
        *self.listener.lock() = Some(replaced.clone().drop_guard());
        replaced
    }
}

impl Sessions {
    pub fn open(
        &self,
        caller: Caller,
        session: Arc<Session>,
        channel: Option<Arc<Outbox>>,
        limit: u32,
    ) -> Arc<Entry> {
        let entry = Arc::new(Entry {
            id: random::id(),
            caller,
            session,
            channel,
            listener: Mutex::default(),
        });
        let mut slots = self.0.lock();
        while slots.len() >= limit as usize
            && let Some(slot) =
                next_to_evict(&slots, &entry.caller).and_then(|id| slots.remove(&id))
        {
            slot.entry.session.end();
        }
        let slot = Slot {
            entry: entry.clone(),
            last_used: Instant::now(),
        };
        slots.insert(entry.id.clone(), slot);
        entry
    }

    /// Another caller's session is as good as none.
    pub fn find(&self, id: &str, caller: &Caller) -> Result<Arc<Entry>> {
        let mut slots = self.0.lock();
        let slot = slots
            .get_mut(id)
            .filter(|slot| slot.entry.caller == *caller);
        let slot = slot.ok_or_else(|| {
            let why = "There is no such session: it was ended, or gave way under http.sessions. Send `initialize` again.";
            Rejection::new(StatusCode::NOT_FOUND, why)
        })?;
        slot.last_used = Instant::now();
        Ok(slot.entry.clone())
    }

    pub fn end(&self, entry: &Entry) {
        self.0.lock().remove(&entry.id);
        entry.session.end();
    }
}

/// Of the caller who would have the most, so that no one can crowd others out, the session that
/// has been idle longest.
fn next_to_evict(slots: &HashMap<String, Slot>, newcomer: &Caller) -> Option<String> {
    let mut counts = HashMap::from([(newcomer, 1_usize)]);
    for slot in slots.values() {
        *counts.entry(&slot.entry.caller).or_default() += 1;
    }
    let chosen = slots.values().min_by_key(|slot| {
        let is_in_use = Arc::strong_count(&slot.entry) > 1;
        (
            std::cmp::Reverse(counts[&slot.entry.caller]),
            is_in_use,
            slot.last_used,
        )
    });
    chosen.map(|slot| slot.entry.id.clone())
}
