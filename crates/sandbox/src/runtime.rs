//! An engine, with what all of its instances share.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cubby_config::Limits;
use cubby_platform::disk;
use cubby_support::executor::unblock;
use tokio::sync::OnceCell;
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

use crate::code::Code;
use crate::compiler::Compiled;
use crate::engine::{self, Layout};
use crate::error::RunError;
use crate::instance::Guest;
use crate::scheduler::Scheduler;
use crate::spares::Spares;

/// How many plugins may describe themselves at once, in slots kept for that.
pub(crate) const LISTING_SLOTS: u32 = 8;
/// How long a first call has the machine to itself before the pool is reserved.
const HEAD_START: Duration = Duration::from_millis(20);

/// Reserving the instance pool takes a fifth of the time to a first result. So until it is needed
/// or warmed up, a runtime without one runs the same code within the same limits. Commands stay
/// on that one, as they would keep their slots.
pub(crate) struct Runtimes {
    slots: u32,
    main: OnceCell<Arc<Runtime>>,
    unpooled: OnceLock<Option<Arc<Runtime>>>,
}

impl Runtimes {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            slots: limits.calls + limits.tasks + LISTING_SLOTS + Spares::SLOTS,
            main: OnceCell::new(),
            unpooled: OnceLock::new(),
        }
    }

    pub(crate) async fn main(&self) -> Result<&Arc<Runtime>, RunError> {
        let slots = self.slots;
        let make = move || {
            let (engine, layout) = engine::for_running(slots)?;
            Runtime::new(engine, layout, layout == Layout::Pooled)
        };
        self.main
            .get_or_try_init(|| unblock(make))
            .await
            .map_err(RunError::of_setup)
    }

    /// None where address space is limited.
    pub(crate) fn unpooled(&self) -> Option<&Arc<Runtime>> {
        let make = || Runtime::new(engine::without_pool()?, Layout::Pooled, false).ok();
        self.unpooled.get_or_init(make).as_ref()
    }

    pub(crate) fn has_main(&self) -> bool {
        self.main.initialized()
    }

    pub(crate) async fn warm_up(&self) {
        // Ready by the time that the handshake is over.
        self.unpooled();
        tokio::time::sleep(HEAD_START).await;
        // A failure is reported to the call that meets it.
        let _ = self.main().await;
    }
}

pub(crate) struct Runtime {
    engine: Engine,
    pub(crate) layout: Layout,
    basic_linker: Linker<Guest>,
    /// Made for the first plugin that uses files or the network, as that takes a while.
    full_linker: OnceLock<wasmtime::Result<Linker<Guest>>>,
    pub(crate) scheduler: Scheduler,
    pub(crate) spares: Spares,
}

impl Runtime {
    fn new(engine: Engine, layout: Layout, has_pool: bool) -> wasmtime::Result<Arc<Self>> {
        // Mapped code keeps its file open.
        disk::raise_open_file_limit();
        let mut basic_linker = Linker::new(&engine);
        cubby_capability::link_basics(&mut basic_linker)?;
        Ok(Arc::new(Self {
            scheduler: Scheduler::new(engine.clone()),
            spares: Spares::new(has_pool),
            engine,
            layout,
            basic_linker,
            full_linker: OnceLock::new(),
        }))
    }

    /// Differs between runtimes that can't run each other's compiled code.
    pub(crate) fn compatibility(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new()
            .hash_one(self.engine.precompile_compatibility_hash())
    }

    /// Maps compiled code into memory.
    ///
    /// # Safety
    ///
    /// The file holds the compiler's output, and is never changed in place.
    #[expect(unsafe_code)]
    pub(crate) unsafe fn map(&self, file: &Path) -> wasmtime::Result<Component> {
        // SAFETY: the caller vouches for the file.
        unsafe { Component::deserialize_file(&self.engine, file) }
    }

    /// For code that could not be saved or mapped.
    pub(crate) fn adopt(self: &Arc<Self>, compiled: &Compiled) -> Result<Arc<Code>, RunError> {
        #[expect(unsafe_code)]
        // SAFETY: only the compiler makes a `Compiled`.
        let component = unsafe { Component::deserialize(&self.engine, compiled.bytes()) };
        self.link(&component.map_err(|error| {
            RunError::Rejected(format!("it does not fit in an instance slot: {error:#}"))
        })?)
    }

    /// Resolves a component's imports and exports once, for all its calls.
    pub(crate) fn link(self: &Arc<Self>, component: &Component) -> Result<Arc<Code>, RunError> {
        let ty = component.component_type();
        let needs_all = ty
            .imports(&self.engine)
            .any(|(name, _)| cubby_capability::is_files_or_net(name));
        let linker = if needs_all {
            self.full_linker()?
        } else {
            &self.basic_linker
        };
        Code::link(self.clone(), linker, component).map(Arc::new)
    }

    fn full_linker(&self) -> Result<&Linker<Guest>, RunError> {
        let linker = self.full_linker.get_or_init(|| {
            let mut linker = self.basic_linker.clone();
            cubby_capability::link_files_and_net(&mut linker)?;
            Ok(linker)
        });
        linker.as_ref().map_err(RunError::of_setup)
    }
}
