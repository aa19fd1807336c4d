//! Holds an instance's memories and tables to their limits.

use cubby_model::Exceeded;
use wasmtime::ResourceLimiter;

use super::engine::{self, MAX_TABLE_ELEMENTS};
use super::fault::is_out_of_memory;

/// Counts all of an instance's memories and tables together.
pub(super) struct Meter {
    pub(super) used: u64,
    pub(super) limit: u64,
}

impl Meter {
    pub(super) fn new(limit: u64) -> Self {
        Self { used: 0, limit }
    }

    /// Growth past the `maximum` that the component itself declares fails, and so does not count.
    fn grow(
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
            self.used = used;
        }
        Ok(fits)
    }
}

impl ResourceLimiter for Meter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current, desired, maximum)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        // Merely told "no", the plugin would crash, and get the blame for the host's lack.
        if is_out_of_memory(&error) {
            return Err(error);
        }
        Ok(())
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            return Err(Exceeded::TableElements(MAX_TABLE_ELEMENTS).into());
        }
        self.grow((desired - current) * size_of::<usize>(), desired, maximum)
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
