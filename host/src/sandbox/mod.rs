//! Runs one call in a new instance, within its limits.

mod code;
pub mod compiler;
mod contract;
mod engine;
mod fault;
mod instance;
mod lift;
mod plain;
mod scheduler;
mod standby;

use std::path::Path;
use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

pub use code::Code;
pub use contract::Answer;
pub use engine::Layout;
pub use fault::Fault;
pub use instance::{Bounds, Run};
pub use plain::Docs;

use self::instance::Guest;
use self::scheduler::Scheduler;
use self::standby::Standby;
use crate::capability;
use crate::config::Limits;

/// How many plugins may describe themselves at once, in slots kept for that.
pub const LISTING_SLOTS: u32 = 8;

pub struct Sandbox {
    engine: Engine,
    layout: Layout,
    linker: Linker<Guest>,
    scheduler: Scheduler,
    standby: Standby,
}

impl Sandbox {
    /// Reserves room for as many calls as `limits` lets run at once.
    pub fn new(limits: &Limits) -> wasmtime::Result<Self> {
        let slots = limits.calls + limits.tasks + LISTING_SLOTS + Standby::SLOTS;
        let (engine, layout) = engine::for_running(slots)?;
        let mut linker = Linker::new(&engine);
        capability::link(&mut linker)?;
        Ok(Self {
            scheduler: Scheduler::new(engine.clone()),
            standby: Standby::default(),
            engine,
            layout,
            linker,
        })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Differs between sandboxes that can't run each other's compiled code.
    pub fn compatibility(&self) -> u64 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        BuildHasherDefault::<DefaultHasher>::new()
            .hash_one(self.engine.precompile_compatibility_hash())
    }

    /// Maps compiled code into memory.
    ///
    /// # Safety
    ///
    /// The file holds the output of [`compiler::compile`], and is never changed in place.
    #[expect(unsafe_code)]
    pub unsafe fn map(&self, file: &Path) -> wasmtime::Result<Component> {
        // SAFETY: the caller vouches for the file.
        unsafe { Component::deserialize_file(&self.engine, file) }
    }

    /// As [`Self::map`], for code that could not be saved.
    pub fn adopt(&self, compiled: &compiler::Compiled) -> wasmtime::Result<Component> {
        #[expect(unsafe_code)]
        // SAFETY: only the compiler makes a `Compiled`.
        unsafe {
            Component::deserialize(&self.engine, compiled.bytes())
        }
    }

    /// Resolves a component's imports and exports once, for all its calls.
    pub fn link(&self, component: &Component) -> Result<Arc<Code>, String> {
        Code::link(&self.linker, component).map(Arc::new)
    }

    /// Does the work that was put off so that a reply could leave first.
    pub fn settle(&self) {
        self.standby.settle(&self.scheduler);
    }
}
