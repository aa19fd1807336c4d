//! Runs one call in a new instance, within its limits.

mod code;
pub mod compiler;
mod contract;
mod engine;
mod fault;
mod instance;
mod lift;
mod meter;
pub mod plain;
mod scheduler;
mod standby;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use cubby_config::Limits;
use cubby_platform::disk;
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

pub use code::Code;
pub use contract::Answer;
pub use engine::Layout;
pub use fault::RunError;
pub use instance::{Bounds, Run};
pub use plain::Docs;
pub use scheduler::Turns;

use self::instance::Guest;
use self::scheduler::Scheduler;
use self::standby::Standby;

/// How many plugins may describe themselves at once, in slots kept for that.
pub const LISTING_SLOTS: u32 = 8;

pub struct Sandbox {
    engine: Engine,
    layout: Layout,
    basic_linker: Linker<Guest>,
    /// Made for the first plugin that uses files or the network, as that takes a while.
    full_linker: OnceLock<Result<Linker<Guest>, String>>,
    scheduler: Scheduler,
    standby: Standby,
    lane: usize,
}

impl Sandbox {
    /// Reserves room for as many calls as `limits` lets run at once.
    pub fn new(limits: &Limits) -> wasmtime::Result<Self> {
        let slots = limits.calls + limits.tasks + LISTING_SLOTS + Standby::SLOTS;
        let (engine, layout) = engine::for_running(slots)?;
        Self::on(engine, layout, layout == Layout::Pooled)
    }

    /// Another like [`Self::new`]'s, for the threads of one lane. There is none without a pool.
    pub fn for_lane(limits: &Limits, lane: usize) -> Option<Self> {
        let sandbox = Self::new(limits).ok()?;
        (sandbox.layout == Layout::Pooled).then_some(Self { lane, ..sandbox })
    }

    /// Runs the same code as [`Self::new`]'s sandbox, more slowly, but is set up much sooner.
    /// There is none where address space is limited.
    pub fn without_pool() -> Option<Self> {
        Self::on(engine::without_pool()?, Layout::Pooled, false).ok()
    }

    fn on(engine: Engine, layout: Layout, has_pool: bool) -> wasmtime::Result<Self> {
        // Mapped code keeps its file open.
        disk::raise_open_file_limit();
        let mut basic_linker = Linker::new(&engine);
        cubby_capability::link_basics(&mut basic_linker)?;
        Ok(Self {
            scheduler: Scheduler::new(engine.clone()),
            standby: Standby::new(has_pool),
            lane: 0,
            engine,
            layout,
            basic_linker,
            full_linker: OnceLock::new(),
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
        let ty = component.component_type();
        let linker = if ty
            .imports(&self.engine)
            .any(|(name, _)| cubby_capability::is_files_or_net(name))
        {
            self.full_linker()?
        } else {
            &self.basic_linker
        };
        Code::link(linker, component).map(Arc::new)
    }

    fn full_linker(&self) -> Result<&Linker<Guest>, &String> {
        let linker = self.full_linker.get_or_init(|| {
            let mut linker = self.basic_linker.clone();
            cubby_capability::link_files_and_net(&mut linker)
                .map_err(|error| format!("{error:#}"))?;
            Ok(linker)
        });
        linker.as_ref()
    }

    /// Does the work that was put off so that a reply could leave first.
    pub fn settle(&self) {
        self.standby.settle(&self.scheduler);
    }
}
