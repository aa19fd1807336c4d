//! Moves the making and wiping of instances out of a call's time, to after its reply.
//!
//! A spare instance is as new as one made on the spot: it serves one call and is then wiped.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use wasmtime::Store;
use wasmtime::component::Instance;

use super::Code;
use super::instance::{Guest, new_store};
use super::scheduler::Scheduler;

/// How many of the plugins that were called last have a spare.
const SPARES: usize = 4;
/// After so many tries, a component is taken to be one that can have no spare.
const MAX_MISSES: u32 = 4;

#[derive(Default)]
pub(super) struct Standby {
    /// The instance of a call whose reply is about to leave.
    retired: Mutex<Option<(Arc<Code>, Store<Guest>)>>,
    spares: Mutex<VecDeque<Spare>>,
}

struct Spare {
    code: Arc<Code>,
    store: Store<Guest>,
    instance: Instance,
}

impl Standby {
    /// The pool slots that this takes, with room for those being made or wiped.
    pub(super) const SLOTS: u32 = SPARES as u32 + 8;

    pub(super) fn take(&self, code: &Arc<Code>, memory: u64) -> Option<(Store<Guest>, Instance)> {
        let mut spares = self.spares.lock();
        let index = spares
            .iter()
            .position(|spare| Arc::ptr_eq(&spare.code, code))?;
        let spare = spares.remove(index)?;
        drop(spares);
        (spare.store.data().meter.limit == memory).then_some((spare.store, spare.instance))
    }

    pub(super) fn retire(&self, code: &Arc<Code>, store: Store<Guest>) {
        let mut retired = self.retired.lock();
        // Otherwise calls come faster than replies leave, and wiping it now, while it is in this
        // processor's cache, is cheapest.
        if retired.is_none() {
            *retired = Some((code.clone(), store));
        }
    }

    /// Wipes the last call's instance, and makes a spare for the same plugin.
    pub(super) fn settle(&self, scheduler: &Scheduler) {
        let Some((code, used)) = self.retired.lock().take() else {
            return;
        };
        let memory = used.data().meter.limit;
        drop(used);
        let has_spare = || {
            self.spares
                .lock()
                .iter()
                .any(|spare| Arc::ptr_eq(&spare.code, &code))
        };
        if code.spare_misses.load(Relaxed) >= MAX_MISSES || has_spare() {
            return;
        }

        let mut store = new_store(&code, memory);
        let made = scheduler.now_or_never(code.pre.instantiate_async(&mut store));
        // What calls the host while it starts has to start inside a call, to see that call's grants.
        let (Some(Ok(instance)), None) = (made, &store.data().capabilities) else {
            code.spare_misses.fetch_add(1, Relaxed);
            return;
        };
        code.spare_misses.store(0, Relaxed);
        let mut spares = self.spares.lock();
        spares.push_back(Spare {
            code,
            store,
            instance,
        });
        let _oldest = (spares.len() > SPARES).then(|| spares.pop_front());
        drop(spares);
    }
}
