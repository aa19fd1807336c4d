//! How wasmtime is set up.

use cubby_platform::process::address_space_limit;
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

// Uncapped, one component could take the whole pool.
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 8;
pub(super) const MAX_CORE_INSTANCES: u32 = 256;
pub(super) const MAX_TABLE_ELEMENTS: usize = 200_000;

/// How linear memories lie in the address space. Compiled code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// Slots of 4 GiB, reserved once. Guard pages stand in for bounds checks.
    Pooled,
    /// Mapped for each call and no larger than needed, where address space is short.
    Compact,
}

/// An engine that runs up to `slots` instances at once.
pub(super) fn for_running(slots: u32) -> wasmtime::Result<(Engine, Layout)> {
    let mut pooled = config(Layout::Pooled);
    pooled.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(slots)));
    match Engine::new(&pooled) {
        Ok(engine) => Ok((engine, Layout::Pooled)),
        Err(error) => {
            tracing::info!(
                "calls will be slower, as the instance pool can't be reserved: {error:#}"
            );
            Ok((Engine::new(&config(Layout::Compact))?, Layout::Compact))
        }
    }
}

/// An engine that maps a slot for each call, if slots that large are sure to be had.
pub(super) fn without_pool() -> Option<Engine> {
    address_space_limit()
        .is_none()
        .then(|| for_compiling(Layout::Pooled).ok())?
}

pub(super) fn for_compiling(layout: Layout) -> wasmtime::Result<Engine> {
    Engine::new(&config(layout))
}

fn config(layout: Layout) -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // Enough for the few thousand frames that interpreters allow, with room for the host's calls.
    config.max_wasm_stack(2 << 20).async_stack_size(7 << 19);
    // Only debuggers and profilers read these, and they cost time when code is mapped.
    config.generate_address_map(false);
    config.native_unwind_info(false);
    // An interpreter's heap snapshot is sparse, and is copied at every call unless it is mapped.
    config.memory_guaranteed_dense_image_size(128 << 20);
    if layout == Layout::Compact {
        config
            .memory_reservation(0)
            .memory_reservation_for_growth(16 << 20)
            .memory_guard_size(64 << 10);
    }
    config
}

fn pool(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_memories(slots.saturating_mul(MAX_MEMORIES))
        .total_tables(slots.saturating_mul(MAX_TABLES))
        .total_core_instances(slots.saturating_mul(MAX_CORE_INSTANCES))
        .max_memories_per_component(MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_component(MAX_TABLES)
        .max_tables_per_module(MAX_TABLES)
        .max_core_instances_per_component(MAX_CORE_INSTANCES)
        .max_component_instance_size(16 << 20)
        .max_core_instance_size(16 << 20)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_unused_warm_slots(16)
        // Rewriting a used page is far cheaper than faulting in a new one.
        .table_keep_resident(256 << 10)
        .pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(if PoolingAllocationConfig::is_pagemap_scan_available() {
            8 << 20
        } else {
            // Without the scan, all of it is rewritten after every call, used or not.
            128 << 10
        });
    pool
}
