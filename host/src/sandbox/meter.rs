//! Holds an instance's memories and tables to their limits.

use wasmtime::ResourceLimiter;

use super::engine;
use crate::model::Exceeded;

/// Counts all of an instance's memories and tables together.
pub(super) struct Meter {
    used: u64,
    pub(super) limit: u64,
}

impl Meter {
    pub(super) fn new(limit: u64) -> Self {
        Self { used: 0, limit }
    }

    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > self.limit {
            // A trap, as a plugin that is merely told "no" fails in a way that names no limit.
            return Err(Exceeded::Memory(self.limit).into());
        }
        Ok(true)
    }
}

impl ResourceLimiter for Meter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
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
