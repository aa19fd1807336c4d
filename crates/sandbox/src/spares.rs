//! Moves the making and wiping of instances out of a call's time, to after its reply. Where calls
//! come faster than that, it does both for several at once, which keeps their code in the
//! processor's caches.
//!
//! A spare instance is as new as one made on the spot: it serves one call and is then wiped.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use cubby_support::executor;
use parking_lot::{Mutex, MutexGuard};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::code::Code;
use super::instance::{Guest, new_store, wipe};

/// How many used instances are renewed together.
const BATCH: usize = 8;
/// The room that there is besides, for the spares of the plugins that were called before.
const OTHERS: usize = 3;
/// An instance with more memory than this is not kept in numbers.
const SMALL: u64 = 4 << 20;
/// How long used instances wait for a full batch.
const RENEWAL_DELAY: Duration = Duration::from_millis(1);
/// A renewal starts no further spare after this long, as a call may be waiting for it.
const RENEWAL_TIME: Duration = Duration::from_micros(500);
/// After so many tries, a component is taken to be one that can have no spare.
const MAX_MISSES: u32 = 4;

pub(super) struct Spares {
    /// Unlocked while an instance is wiped or made, so that a call can take a spare meanwhile.
    instances: Mutex<Instances>,
    batch: usize,
}

#[derive(Default)]
struct Instances {
    used: Vec<Used>,
    is_renewal_due: bool,
    /// How many instances are being renewed. Their places are kept.
    away: usize,
    /// The oldest first.
    spares: VecDeque<Spare>,
}

struct Used {
    code: Arc<Code>,
    store: Store<Guest>,
}

struct Spare {
    /// Gone once the plugin is replaced.
    code: Weak<Code>,
    store: Store<Guest>,
    instance: Instance,
}

impl Spares {
    /// The most pool slots that this takes.
    pub(super) const SLOTS: u32 = (BATCH + OTHERS) as u32;

    /// Without a pool it keeps few instances, as each holds address space of its own.
    pub(super) fn new(has_pool: bool) -> Self {
        Self {
            instances: Mutex::default(),
            batch: if has_pool { BATCH } else { 1 },
        }
    }

    pub(super) fn take(&self, code: &Arc<Code>, memory: u64) -> Option<(Store<Guest>, Instance)> {
        let mut instances = self.instances.lock();
        if instances.used.len() == self.batch {
            renew(&mut instances);
        }
        let index = instances.spare_of(code)?;
        let spare = instances.spares.remove(index)?;
        drop(instances);
        (spare.store.data().meter.limit == memory).then_some((spare.store, spare.instance))
    }

    /// Keeps a used instance for the next renewal, or else wipes it now.
    pub(super) fn retire(&self, code: &Arc<Code>, store: Store<Guest>) {
        let room = if is_small(&store) { self.batch } else { 1 };
        let mut instances = self.instances.lock();
        let unready = instances.used.len() + instances.away;
        if instances.used.len() < room && unready < self.batch {
            let is_full = unready + instances.spares.len() == self.batch + OTHERS;
            let _oldest = instances.spares.pop_front_if(|_| is_full);
            let (code, runtime) = (code.clone(), code.runtime.clone());
            instances.used.push(Used { code, store });
            if !std::mem::replace(&mut instances.is_renewal_due, true) {
                executor::handle().spawn(async move {
                    tokio::time::sleep(RENEWAL_DELAY).await;
                    let mut instances = runtime.spares.instances.lock();
                    instances.is_renewal_due = false;
                    renew(&mut instances);
                });
            }
        } else {
            drop(instances);
            wipe(store);
        }
    }
}

/// Wipes the used instances, and then makes a spare in place of each.
fn renew(instances: &mut MutexGuard<'_, Instances>) {
    if instances.used.is_empty() {
        return;
    }
    let used = Vec::from_iter(instances.used.drain(..));
    instances.away += used.len();
    let wipe = |Used { code, store }| {
        let wiped = (code, is_small(&store), store.data().meter.limit);
        wipe(store);
        wiped
    };
    let wiped = MutexGuard::unlocked(instances, || Vec::from_iter(used.into_iter().map(wipe)));

    // For a component that starts by asking the host to wait.
    let _runtime = executor::handle().enter();
    let deadline = Instant::now() + RENEWAL_TIME;
    for (code, is_small, memory) in wiped {
        if (is_small || instances.spare_of(&code).is_none()) && Instant::now() < deadline {
            let spare = MutexGuard::unlocked(instances, || Spare::make(&code, memory));
            instances.spares.extend(spare);
        }
        instances.away -= 1;
    }
    let is_outdated = |spare: &Spare| spare.code.strong_count() == 0;
    while let Some(index) = instances.spares.iter().position(is_outdated) {
        let outdated = instances.spares.remove(index);
        MutexGuard::unlocked(instances, || drop(outdated));
    }
}

impl Instances {
    fn spare_of(&self, code: &Arc<Code>) -> Option<usize> {
        let is_its = |spare: &Spare| spare.code.as_ptr() == Arc::as_ptr(code);
        self.spares.iter().rposition(is_its)
    }
}

impl Spare {
    fn make(code: &Arc<Code>, memory: u64) -> Option<Self> {
        let misses = code.spare_misses.load(Relaxed);
        if misses >= MAX_MISSES {
            return None;
        }
        let mut store = new_store(code, memory);
        let made = code
            .runtime
            .scheduler
            .now_or_never(code.pre.instantiate_async(&mut store));
        // What calls the host while it starts has to start inside a call, to see that call's grants.
        let (Some(Ok(instance)), None) = (made, &store.data().capabilities) else {
            code.spare_misses.fetch_add(1, Relaxed);
            return None;
        };
        if misses > 0 {
            code.spare_misses.store(0, Relaxed);
        }
        Some(Self {
            code: Arc::downgrade(code),
            store,
            instance,
        })
    }
}

fn is_small(store: &Store<Guest>) -> bool {
    store.data().meter.used <= SMALL
}
