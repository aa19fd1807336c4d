//! Gets from a component's bytes to code that can run, through the cache in `cache/code/`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use cubby_backend::{
    Backend, CacheQuota, LoadError, Loader, PluginFile, PluginGrants, Wasm, listing_variables,
};
use cubby_capability::Capabilities;
use cubby_config::{Home, Limits, PluginConfig};
use cubby_model::{CallLog, Exceeded, Listing};
use cubby_support::executor::unblock;
use tokio::sync::{OnceCell, Semaphore};

use crate::backend::ComponentBackend;
use crate::code::Code;
use crate::compile_lock::CompileLock;
use crate::error::RunError;
use crate::instance::{Bounds, Run};
use crate::plain::Docs;
use crate::runtime::{LISTING_SLOTS, Runtime, Runtimes};
use crate::scheduler::Turns;
use crate::{code_file, compiler};

const LISTING_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct ComponentLoader {
    home: Arc<Home>,
    runtimes: Arc<Runtimes>,
    quota: Arc<dyn CacheQuota>,
    listing_slots: Arc<Semaphore>,
}

impl ComponentLoader {
    /// It has room for as many calls as `limits` lets run at once.
    pub fn new(home: Arc<Home>, limits: &Limits, quota: Arc<dyn CacheQuota>) -> Self {
        Self {
            home,
            runtimes: Arc::new(Runtimes::new(limits)),
            quota,
            listing_slots: Arc::new(Semaphore::new(LISTING_SLOTS as usize)),
        }
    }

    /// The code of the component with this digest, if the cache has it whole.
    async fn cached(
        &self,
        runtime: &Arc<Runtime>,
        digest: &str,
    ) -> Result<Option<Arc<Code>>, RunError> {
        let (file, runtime) = (self.code_file(runtime, digest), runtime.clone());
        unblock(move || {
            if !code_file::is_whole(&file).unwrap_or(false) {
                return Ok(None);
            }
            #[expect(unsafe_code)]
            // SAFETY: only `compile` writes there, by renaming a whole file into a private folder
            // that no plugin can reach.
            let mapped = unsafe { runtime.map(&file) }.ok();
            mapped.map(|component| runtime.link(&component)).transpose()
        })
        .await
    }

    async fn compile(&self, wasm: &Wasm) -> Result<Arc<Code>, RunError> {
        let (runtime, digest) = (self.runtimes.main().await?, wasm.digest.hex());
        if let Some(code) = self.cached(runtime, digest).await? {
            return Ok(code);
        }
        let _lock = CompileLock::take(self.home.cache.join("locks").join(&digest[..2])).await;
        if let Some(code) = self.cached(runtime, digest).await? {
            return Ok(code);
        }

        let compiled = Arc::new(compiler::compile(&wasm.bytes, runtime.layout).await?);
        let (file, to_save) = (self.code_file(runtime, digest), compiled.clone());
        if let Err(error) = unblock(move || code_file::write(&file, to_save.bytes())).await {
            tracing::warn!(
                "the next start will be slow, as compiled code can't be cached: {error}"
            );
        }
        let mapped = self.cached(runtime, digest).await;
        let (quota, newest) = (self.quota.clone(), digest.to_owned());
        unblock(move || quota.trim(Some(&newest))).await;
        mapped?.map_or_else(|| runtime.adopt(&compiled), Ok)
    }

    fn code_file(&self, runtime: &Runtime, digest: &str) -> PathBuf {
        let version = runtime.compatibility() ^ code_file::FORMAT;
        self.home
            .cache
            .join(format!("code/{digest}-{version:016x}.cwasm"))
    }
}

#[async_trait]
impl Loader for ComponentLoader {
    async fn describe(
        &self,
        wasm: Wasm,
        config: &PluginConfig,
        limits: &Limits,
    ) -> Result<Listing, LoadError> {
        let (code, docs) = (self.compile(&wasm).await?, Docs::of(&wasm.bytes));
        // Makes way for the next file.
        drop(wasm);
        let (variables, call_log) = (listing_variables(config, &self.home), CallLog::default());
        let _slot = self.listing_slots.acquire().await;
        let run = Run {
            code,
            turns: Turns::default(),
            capabilities: Capabilities::for_listing(variables, limits, &call_log),
            bounds: Bounds {
                time: LISTING_TIME,
                out_of_time: Exceeded::ListingTime,
                memory: config.memory_limit(limits),
                result_size: limits.result_size,
            },
            call_log,
            caller: None,
        };
        Ok(run.describe(&docs).await?)
    }

    fn open(&self, file: PluginFile, grants: Arc<PluginGrants>) -> Box<dyn Backend> {
        Box::new(ComponentBackend::new(self.clone(), file, grants))
    }

    async fn warm_up(&self) {
        self.runtimes.warm_up().await;
    }
}

/// One file's code. It is mapped at the first call, and compiled again if the cache has lost it.
pub(crate) struct LazyCode {
    loader: ComponentLoader,
    file: PluginFile,
    main: OnceCell<Arc<Code>>,
    early: OnceCell<Option<Arc<Code>>>,
}

impl LazyCode {
    pub(crate) fn new(loader: ComponentLoader, file: PluginFile) -> Self {
        Self {
            loader,
            file,
            main: OnceCell::new(),
            early: OnceCell::new(),
        }
    }

    pub(crate) async fn get(&self) -> Result<Arc<Code>, RunError> {
        match self.main.get() {
            Some(code) => Ok(code.clone()),
            // Boxed, or every call's future would have room for a compilation.
            None => Box::pin(self.load()).await,
        }
    }

    async fn load(&self) -> Result<Arc<Code>, RunError> {
        let Self { loader, file, .. } = self;
        if let Some(runtime) = loader.runtimes.early() {
            let map = async || loader.cached(runtime, &file.digest).await.ok()?;
            if let Some(code) = self.early.get_or_init(map).await {
                return Ok(code.clone());
            }
        }
        let load = async || {
            if let Some(code) = loader
                .cached(loader.runtimes.main().await?, &file.digest)
                .await?
            {
                return Ok(code);
            }
            let wasm = Wasm::read(&file.path, file.size).await;
            let wasm = wasm.map_err(|error| RunError::Host(error.to_string()))?;
            if wasm.digest.hex() != file.digest {
                return Err(RunError::Host(
                    "its file is being replaced. Try again in a moment".into(),
                ));
            }
            loader.compile(&wasm).await
        };
        self.main.get_or_try_init(load).await.cloned()
    }
}
