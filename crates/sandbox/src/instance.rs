//! The life of one instance: made for one call, held to that call's limits, and thrown away.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use cubby_capability::{Capabilities, HasCapabilities};
use cubby_model::{CallLog, Exceeded};
use cubby_support::executor;
use wasmtime::Store;
use wasmtime::component::Instance;

use super::meter::Meter;
use super::scheduler::{FIRST_SLICE, Turns};
use super::{Code, RunError, Sandbox};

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
pub struct Run<'a> {
    pub sandbox: &'a Sandbox,
    pub code: &'a Arc<Code>,
    /// The plugin's share of the processors.
    pub turns: &'a Turns,
    pub capabilities: Box<Capabilities>,
    pub bounds: Bounds,
    pub call_log: &'a CallLog,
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
    store.limiter(|guest| &mut guest.meter);
    store.epoch_deadline_async_yield_and_update(1);
    store.set_epoch_deadline(FIRST_SLICE);
    store
}

impl Run<'_> {
    /// Hands `work` an instance that nothing has called before.
    pub(super) async fn in_instance<T>(
        self,
        work: impl AsyncFnOnce(&mut Store<Guest>, Instance) -> wasmtime::Result<T>,
    ) -> Result<T, RunError> {
        let Self {
            sandbox,
            code,
            turns,
            capabilities,
            bounds,
            call_log,
        } = self;
        let spare = sandbox
            .standby
            .take(code, bounds.memory, &sandbox.scheduler);
        let (mut store, spare) = match spare {
            Some((store, instance)) => (store, Some(instance)),
            None => (new_store(code, bounds.memory), None),
        };
        store.data_mut().capabilities = Some(capabilities);
        store.set_epoch_deadline(FIRST_SLICE);
        store.set_hostcall_fuel(
            bounds
                .result_size
                .max(MIN_TRANSFER)
                .try_into()
                .unwrap_or(usize::MAX),
        );

        let outcome = {
            let call = pin!(async {
                let instance = match spare {
                    Some(instance) => instance,
                    None => code.pre.instantiate_async(&mut store).await?,
                };
                let answer = work(&mut store, instance).await?;
                store.data_mut().capabilities().sync()?;
                Ok(answer)
            });
            executor::within(bounds.time, pin!(sandbox.scheduler.drive(turns, call))).await
        };

        // Locks, files and connections go now. Wiping the memory can wait for the reply.
        let capabilities = store.data_mut().capabilities.take();
        let served = capabilities
            .as_ref()
            .is_some_and(|it| it.serves_a_request());
        drop(capabilities);
        // Each thread settles only its own lane's sandbox.
        if served && matches!(outcome, Some(Ok(_))) && sandbox.lane == executor::lane() {
            sandbox.standby.retire(code, store);
        }
        outcome
            .ok_or_else(|| (bounds.out_of_time)(bounds.time))?
            .map_err(|error| RunError::of_trap(&error, call_log, bounds.result_size))
    }
}
