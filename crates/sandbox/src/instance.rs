//! The life of one instance: made for one call, held to that call's limits, and thrown away.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use cubby_capability::{Capabilities, HasCapabilities};
use cubby_model::{CallLog, Caller, Exceeded};
use cubby_support::memory;
use tokio::time::timeout;
use wasmtime::Store;
use wasmtime::component::Instance;

use crate::code::Code;
use crate::error::RunError;
use crate::meter::Meter;
use crate::scheduler::{FIRST_SLICE, Turns};

/// What a plugin may hand the host at once, even where results are held to less.
pub(super) const MIN_TRANSFER: u64 = 64 << 20;

/// The limits of one call.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub time: Duration,
    /// What to report when that time is over.
    pub out_of_time: fn(Duration) -> Exceeded,
    pub memory: u64,
    pub result_size: u64,
}

/// One call, about to run. The methods that consume it are the things that a plugin can be asked.
pub struct Run {
    pub code: Arc<Code>,
    /// The plugin's share of the processors.
    pub turns: Turns,
    pub capabilities: Box<Capabilities>,
    pub bounds: Bounds,
    pub call_log: CallLog,
    /// None while a plugin describes itself.
    pub caller: Option<Caller>,
}

/// A store's data.
pub(super) struct Guest {
    /// None before and after the call.
    pub(super) capabilities: Option<Box<Capabilities>>,
    pub(super) meter: Meter,
}

impl HasCapabilities for Guest {
    fn capabilities(&mut self) -> &mut Capabilities {
        self.capabilities.get_or_insert_default()
    }
}

pub(super) fn new_store(code: &Code, memory: u64) -> Store<Guest> {
    let guest = Guest {
        capabilities: None,
        meter: Meter::new(memory),
    };
    let mut store = Store::new(code.pre.engine(), guest);
    store.limiter_async(|guest| &mut guest.meter);
    store.epoch_deadline_async_yield_and_update(1);
    store.set_epoch_deadline(FIRST_SLICE);
    store
}

/// Gives an instance what it can reach, and its first time slice.
pub(super) fn begin(store: &mut Store<Guest>, capabilities: Box<Capabilities>, result_size: u64) {
    store.data_mut().capabilities = Some(capabilities);
    store.set_epoch_deadline(FIRST_SLICE);
    let transfer = result_size.max(MIN_TRANSFER);
    store.set_hostcall_fuel(transfer.try_into().unwrap_or(usize::MAX));
}

/// A store drops its data first, which would free its part of the budget before its memory.
pub(super) fn wipe(mut store: Store<Guest>) {
    let _reservation = store.data_mut().meter.reservation.take();
    drop(store);
}

impl Run {
    /// Hands `work` an instance that nothing has called before.
    pub(super) async fn in_instance<T>(
        self,
        work: impl AsyncFnOnce(&mut Store<Guest>, Instance) -> wasmtime::Result<T>,
    ) -> Result<T, RunError> {
        let Self {
            code,
            bounds,
            caller,
            ..
        } = self;
        let (runtime, is_for_a_caller) = (&code.runtime, caller.is_some());
        let (store, spare) = runtime.spares.take(&code, bounds.memory).unzip();
        let mut store = store.unwrap_or_else(|| new_store(&code, bounds.memory));
        begin(&mut store, self.capabilities, bounds.result_size);

        let outcome = {
            let call = pin!(async {
                store.data_mut().meter.begin_call(caller).await;
                let instance = match spare {
                    Some(instance) => instance,
                    None => code.pre.instantiate_async(&mut store).await?,
                };
                let answer = work(&mut store, instance).await?;
                store.data_mut().capabilities().sync()?;
                Ok(answer)
            });
            timeout(bounds.time, runtime.scheduler.drive(&self.turns, call)).await
        };

        // Locks, files and connections go now. Wiping the memory can wait for the reply.
        store.data_mut().capabilities = None;
        let lacked_memory = store.data().meter.is_waiting;
        if is_for_a_caller && matches!(outcome, Ok(Ok(_))) {
            runtime.spares.retire(&code, store);
        } else {
            wipe(store);
        }
        match outcome {
            Ok(answer) => answer
                .map_err(|error| RunError::of_trap(&error, &self.call_log, bounds.result_size)),
            Err(_) if lacked_memory => Err(Exceeded::TotalMemory(memory::limit()).into()),
            Err(_) => Err((bounds.out_of_time)(bounds.time).into()),
        }
    }
}
