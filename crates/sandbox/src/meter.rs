//! Holds an instance's memories and tables to their limits.

use async_trait::async_trait;
use cubby_model::{Caller, Exceeded};
use cubby_support::memory::Reservation;
use wasmtime::ResourceLimiterAsync;

use super::engine::{self, MAX_TABLE_ELEMENTS};
use super::error::is_out_of_memory;

/// Counts all of an instance's memories and tables together.
pub(super) struct Meter {
    pub(super) used: u64,
    pub(super) limit: u64,
    /// Its part of the process's budget. A spare has none until its call begins.
    pub(super) reservation: Option<Reservation>,
    /// Still set after a call whose time ran out while it waited for the budget.
    pub(super) is_waiting: bool,
}

impl Meter {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            used: 0,
            limit,
            reservation: None,
            is_waiting: false,
        }
    }

    pub(super) async fn begin_call(&mut self, caller: Option<Caller>) {
        self.reservation = Some(Reservation::new(caller));
        self.reserve(self.used).await;
    }

    async fn reserve(&mut self, bytes: u64) {
        if let Some(reservation) = &mut self.reservation {
            self.is_waiting = true;
            reservation.grow(bytes).await;
            self.is_waiting = false;
        }
    }

    /// Growth past the `maximum` that the component itself declares fails, and so does not count.
    async fn grow(
        &mut self,
        bytes: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let used = self.used.saturating_add(bytes as u64);
        if used > self.limit {
            // A trap, as a plugin that is merely told "no" fails in a way that names no limit.
            return Err(Exceeded::Memory(self.limit).into());
        }
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        if fits {
            self.reserve(bytes as u64).await;
            self.used = used;
        }
        Ok(fits)
    }
}

#[async_trait]
impl ResourceLimiterAsync for Meter {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current, desired, maximum).await
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        // Merely told "no", the plugin would crash, and get the blame for the host's lack.
        if is_out_of_memory(&error) {
            return Err(error);
        }
        Ok(())
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            return Err(Exceeded::TableElements(MAX_TABLE_ELEMENTS).into());
        }
        self.grow((desired - current) * size_of::<usize>(), desired, maximum)
            .await
    }

    fn instances(&self) -> usize {
        engine::MAX_CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        engine::MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        engine::MAX_MEMORIES as usize
    }
}
