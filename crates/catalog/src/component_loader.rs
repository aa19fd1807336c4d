//! Gets from a component's bytes to code that can run, through the cache in `cache/code/`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cubby_capability::{Capabilities, listing_variables};
use cubby_config::{Home, Limits, PluginConfig};
use cubby_model::{CallLog, Exceeded, Listing};
use cubby_sandbox::{
    Bounds, Code, Docs, LISTING_SLOTS, Layout, Run, RunError, Sandbox, Turns, compiler,
};
use cubby_support::executor;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use wasmtime::component::Component;

use super::code_file;
use super::compile_lock::CompileLock;
use super::folder::Wasm;
use super::sides::{Side, Sides};
use super::sweep::Sweeper;
use super::vet;

const LISTING_TIME: Duration = Duration::from_secs(5);
/// Files from this size on take seconds to compile, so small ones don't queue behind them.
const LARGE_FILE: u64 = 4 << 20;

pub(super) struct ComponentLoader {
    home: Arc<Home>,
    pub(super) sweeper: Arc<Sweeper>,
    limits_at_start: Limits,
    sandbox: OnceLock<Result<Sandbox, String>>,
    sides: Sides<Sandbox>,
    small_files: Semaphore,
    large_files: Semaphore,
    listing_slots: Semaphore,
}

/// What is kept of a component's bytes.
pub(super) struct Built {
    pub(super) digest: String,
    pub(super) code: Arc<Code>,
    docs: Docs,
}

impl ComponentLoader {
    pub(super) fn new(home: Arc<Home>, limits_at_start: Limits) -> Self {
        Self {
            sweeper: Arc::new(Sweeper::new(home.clone(), limits_at_start.cache_size)),
            home,
            limits_at_start,
            sandbox: OnceLock::new(),
            sides: Sides::new(),
            small_files: Semaphore::new(executor::processors().max(2)),
            large_files: Semaphore::new(2),
            listing_slots: Semaphore::new(LISTING_SLOTS as usize),
        }
    }

    /// Made when it is first needed: a list can be served without it.
    pub(super) fn sandbox(&self) -> Result<&Sandbox, RunError> {
        self.sandbox
            .get_or_init(|| {
                Sandbox::new(&self.limits_at_start).map_err(|error| format!("{error:#}"))
            })
            .as_ref()
            .map_err(|why| RunError::Host(format!("the sandbox can't be set up: {why}")))
    }

    /// The sandbox that this thread prefers to the main one.
    pub(super) fn side_sandbox(&self) -> Option<(Side, &Sandbox)> {
        let side = match self.sandbox.get() {
            None => Side::WithoutPool,
            Some(Ok(main)) if main.layout() == Layout::Pooled => {
                Side::Lane(NonZeroUsize::new(executor::lane())?)
            }
            Some(_) => return None,
        };
        let make = || match side {
            Side::WithoutPool => Sandbox::without_pool(),
            Side::Lane(lane) => Sandbox::for_lane(&self.limits_at_start, lane.get()),
        };
        Some((side, self.sides.get_or_make(side, make)?))
    }

    /// Settles the sandboxes of this thread's lane.
    pub(super) fn settle(&self) {
        let (side, main) = match NonZeroUsize::new(executor::lane()) {
            Some(lane) => (Side::Lane(lane), None),
            None => (Side::WithoutPool, self.sandbox.get()),
        };
        let sandboxes = main.into_iter().flatten().chain(self.sides.get(side));
        sandboxes.for_each(Sandbox::settle);
    }

    /// The code of the component with this digest, if the cache has it whole.
    pub(super) fn cached(
        &self,
        sandbox: &Sandbox,
        digest: &str,
    ) -> Result<Option<Arc<Code>>, RunError> {
        let file = self.code_file(sandbox, digest);
        if !code_file::is_whole(&file).unwrap_or(false) {
            return Ok(None);
        }
        #[expect(unsafe_code)]
        // SAFETY: only `code_of` writes there, by renaming a whole file into a private folder
        // that no plugin can reach.
        let mapped = unsafe { sandbox.map(&file) };
        mapped
            .ok()
            .map(|component| link(sandbox, &component))
            .transpose()
    }

    /// Files wait their turn unread, so many take no more memory. Each is read once, so the bytes
    /// that `admit` sees are the bytes that are compiled.
    pub(super) async fn compile_file(
        &self,
        file: &Path,
        size: u64,
        admit: impl FnOnce(&Wasm) -> Result<(), RunError>,
    ) -> Result<Built, RunError> {
        let lane = if size < LARGE_FILE {
            &self.small_files
        } else {
            &self.large_files
        };
        let _turn = lane.acquire().await;
        let wasm = Wasm::read(file, size).await?;
        admit(&wasm)?;
        self.compile(wasm).await
    }

    pub(super) async fn compile(&self, wasm: Wasm) -> Result<Built, RunError> {
        Ok(Built {
            code: self.code_of(&wasm).await?,
            docs: Docs::of(&wasm.bytes),
            digest: wasm.digest.hex().to_owned(),
        })
    }

    async fn code_of(&self, wasm: &Wasm) -> Result<Arc<Code>, RunError> {
        let sandbox = self.sandbox()?;
        if let Some(code) = self.cached(sandbox, wasm.digest.hex())? {
            return Ok(code);
        }
        let lock = self.home.cache.join("locks").join(&wasm.digest.hex()[..2]);
        let _lock = CompileLock::take(&lock).await;
        if let Some(code) = self.cached(sandbox, wasm.digest.hex())? {
            return Ok(code);
        }

        let compiled = Arc::new(compiler::compile(&wasm.bytes, sandbox.layout()).await?);
        let (file, to_save) = (self.code_file(sandbox, wasm.digest.hex()), compiled.clone());
        if let Ok(Err(error)) =
            spawn_blocking(move || code_file::write(&file, to_save.bytes())).await
        {
            tracing::warn!(
                "the next start will be slow, as compiled code can't be cached: {error}"
            );
        }
        let mapped = self.cached(sandbox, wasm.digest.hex());
        let (sweeper, digest) = (self.sweeper.clone(), wasm.digest.clone());
        let _ = spawn_blocking(move || sweeper.trim(Some(digest.hex()))).await;
        match mapped? {
            Some(code) => Ok(code),
            None => match sandbox.adopt(&compiled) {
                Ok(component) => link(sandbox, &component),
                Err(error) => Err(RunError::Rejected(format!(
                    "it does not fit in an instance slot: {error:#}"
                ))),
            },
        }
    }

    /// Asks a plugin what it offers.
    pub(super) async fn describe(
        &self,
        built: &Built,
        plugin: &PluginConfig,
        limits: &Limits,
    ) -> Result<Listing, RunError> {
        let variables = listing_variables(plugin, &self.home);
        let call_log = CallLog::default();
        let _slot = self.listing_slots.acquire().await;
        let run = Run {
            sandbox: self.sandbox()?,
            code: &built.code,
            turns: &Turns::default(),
            capabilities: Capabilities::for_listing(variables, limits, &call_log),
            bounds: Bounds {
                time: LISTING_TIME,
                out_of_time: Exceeded::ListingTime,
                memory: plugin.memory_limit(limits),
                result_size: limits.result_size,
            },
            call_log: &call_log,
        };
        vet::listing(run.describe(&built.docs).await?)
    }

    fn code_file(&self, sandbox: &Sandbox, digest: &str) -> PathBuf {
        self.home.cache.join(format!(
            "code/{digest}-{:016x}.cwasm",
            sandbox.compatibility() ^ code_file::FORMAT
        ))
    }
}

fn link(sandbox: &Sandbox, component: &Component) -> Result<Arc<Code>, RunError> {
    sandbox.link(component).map_err(RunError::Rejected)
}
