//! Gets from a component's bytes to code that can run, through the cache in `cache/code/`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cubby_backend::{
    Backend, CacheQuota, LoadError, PluginFile, PluginGrants, Wasm, listing_variables,
};
use cubby_capability::Capabilities;
use cubby_config::{Home, Limits};
use cubby_model::{CallLog, Exceeded, Listing};
use cubby_support::executor::unblock;
use tokio::sync::{OnceCell, Semaphore};

use crate::backend::ComponentBackend;
use crate::code::Code;
use crate::command::Command;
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

/// What a file has turned out to be.
pub enum Examined {
    Component(Listing),
    /// Only running it can tell what it offers.
    Command(Command),
}

impl ComponentLoader {
    /// A component has no grants while it describes itself, as the answer is cached.
    pub async fn examine(
        &self,
        wasm: Wasm,
        grants: Arc<PluginGrants>,
    ) -> Result<Examined, LoadError> {
        let (code, docs) = (self.compile(&wasm).await?, Docs::of(&wasm.bytes));
        if code.main().is_some() {
            let code = LazyCode::compiled(self.clone(), wasm.digest.hex(), code);
            return Ok(Examined::Command(Command::new(code, grants)));
        }
        let (config, limits) = (&grants.config, &grants.limits);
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
        Ok(Examined::Component(run.describe(&docs).await?))
    }

    pub fn component(&self, file: PluginFile, grants: Arc<PluginGrants>) -> impl Backend + use<> {
        ComponentBackend::new(LazyCode::new(self.clone(), file), grants)
    }

    pub fn command(&self, file: PluginFile, grants: Arc<PluginGrants>) -> Command {
        Command::new(LazyCode::new(self.clone(), file), grants)
    }

    pub async fn warm_up(&self) {
        self.runtimes.warm_up().await;
    }
}

/// One file's code. It is mapped at the first call, and compiled again if the cache has lost it.
pub(crate) struct LazyCode {
    loader: ComponentLoader,
    file: PluginFile,
    main: OnceCell<Arc<Code>>,
    unpooled: OnceCell<Arc<Code>>,
}

impl LazyCode {
    pub(crate) fn new(loader: ComponentLoader, file: PluginFile) -> Self {
        Self {
            loader,
            file,
            main: OnceCell::new(),
            unpooled: OnceCell::new(),
        }
    }

    /// For bytes that may have no file yet.
    fn compiled(loader: ComponentLoader, digest: &str, code: Arc<Code>) -> Self {
        let file = PluginFile {
            digest: digest.to_owned(),
            ..PluginFile::default()
        };
        Self {
            main: code.into(),
            ..Self::new(loader, file)
        }
    }

    pub(crate) async fn get(&self) -> Result<Arc<Code>, RunError> {
        match self.main.get() {
            Some(code) => Ok(code.clone()),
            // Boxed, or every call's future would have room for a compilation.
            None => Box::pin(self.load()).await,
        }
    }

    /// For an instance that lasts.
    pub(crate) async fn get_unpooled(&self) -> Result<Arc<Code>, RunError> {
        if let Some(code) = self.map_unpooled().await {
            return Ok(code);
        }
        let compiled = self.get().await?;
        Ok(self.map_unpooled().await.unwrap_or(compiled))
    }

    async fn map_unpooled(&self) -> Option<Arc<Code>> {
        let runtime = self.loader.runtimes.unpooled()?;
        let map = async || {
            let mapped = self.loader.cached(runtime, &self.file.digest).await;
            mapped.ok().flatten().ok_or(())
        };
        self.unpooled.get_or_try_init(map).await.ok().cloned()
    }

    async fn load(&self) -> Result<Arc<Code>, RunError> {
        let Self { loader, file, .. } = self;
        if !loader.runtimes.has_main()
            && let Some(code) = self.map_unpooled().await
        {
            return Ok(code);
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
