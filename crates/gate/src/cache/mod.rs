//! Results of tools that read, kept in memory for a while.
//!
//! Nothing is ever looked for to be dropped. All that a result depends on is in its key, so after
//! a change the old results are never found again, and give way to new ones.

mod entries;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cubby_catalog::ServedTool;
use cubby_config::Secrets;
use cubby_model::{CallError, Effect, Output, PluginName};
use cubby_store::{Commit, Record, Records, Store};
use cubby_support::executor;
use parking_lot::Mutex;
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::entries::{Entries, Key};
use super::context::RequestContext;
use super::{Gate, tools};

pub struct Cache {
    entries: Mutex<Entries>,
    writes: Arc<Records<Written>>,
    /// How many writes of this process the store may not have heard of in time.
    unheard: AtomicU64,
}

/// Stored under a plugin's name after each call that may have changed something. Its version tells
/// every process that shares the store.
#[derive(Serialize, Deserialize)]
struct Written;

impl Record for Written {
    const OWNER: &str = "cubby/writes";
    const VERSION: u32 = 1;
}

impl Cache {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            entries: Mutex::default(),
            writes: Arc::new(Records::new(store)),
            unheard: AtomicU64::new(0),
        }
    }
}

impl Gate {
    /// Answers from the cache if it can, and else runs the tool.
    pub(super) async fn read_through_cache(
        &self,
        context: &mut RequestContext<'_>,
        tool: &ServedTool,
        arguments: &RawValue,
        lifetime: Duration,
    ) -> Result<Output, CallError> {
        let Some(key) = self.cache_key(context, tool, arguments).await else {
            return tools::run_plugin(context, tool, arguments).await;
        };
        let found = self.cache.entries.lock().get(&key);
        if let Some(output) = found {
            context.is_cached = true;
            return context.conclude(Ok(Output::clone(&output)));
        }
        let output = tools::run_plugin(context, tool, arguments).await?;
        let call_log = context.call(Effect::Reads).call_log;
        if !output.is_error && call_log.read(|log| log.refusals.is_empty() && !log.saw_meta) {
            let room = context.config.limits.result_cache_size;
            self.cache.entries.lock().put(key, &output, lifetime, room);
        }
        Ok(output)
    }

    /// Runs the tool, and before its reply leaves puts its plugin's results out of date.
    pub(super) async fn write_past_cache(
        &self,
        context: &mut RequestContext<'_>,
        tool: &ServedTool,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        let mut write = Write {
            cache: &self.cache,
            plugin: &tool.plugin.name,
            is_heard: false,
        };
        let result = tools::run_plugin(context, tool, arguments).await;
        write.is_heard = announce(self.cache.writes.clone(), write.plugin.clone()).await;
        result
    }

    /// None if the call must not be cached, or the store can't say what has been written.
    async fn cache_key(
        &self,
        context: &RequestContext<'_>,
        tool: &ServedTool,
        arguments: &RawValue,
    ) -> Option<Key> {
        let request = context.call(Effect::Reads).request;
        if !request.round.answers.is_empty() || request.round.resumed.is_some() {
            return None;
        }
        let unheard = self.cache.unheard.load(Ordering::SeqCst);
        let written = self.cache.writes.get("", tool.plugin.name.as_str());
        let written = written.await.ok()?.map(|(_, version)| version);
        let account = match tool.plugin.accounts() {
            Some(accounts) => accounts.version(&request.caller).await.ok()?,
            None => None,
        };
        let circumstances = (
            (tool.generation, &tool.name),
            (
                request.caller.to_string(),
                &request.workspace,
                &request.capabilities,
            ),
            (written, unheard, account),
            Secrets::of(tool.plugin.home()).last_change(),
        );
        let mut hash = Context::new(&SHA256);
        hash.update(format!("{circumstances:?}\n").as_bytes());
        hash.update(arguments.get().as_bytes());
        hash.finish().as_ref().try_into().ok()
    }
}

/// A call that may change something, even if it fails or is cancelled.
struct Write<'a> {
    cache: &'a Cache,
    plugin: &'a PluginName,
    is_heard: bool,
}

impl Drop for Write<'_> {
    fn drop(&mut self) {
        if !self.is_heard {
            self.cache.unheard.fetch_add(1, Ordering::SeqCst);
            executor::handle().spawn(announce(self.cache.writes.clone(), self.plugin.clone()));
        }
    }
}

/// Whether the store took it.
async fn announce(writes: Arc<Records<Written>>, plugin: PluginName) -> bool {
    let commit = Commit {
        writes: vec![Written.put(plugin.as_str())],
        ..Commit::default()
    };
    writes.commit("", commit).await.is_ok()
}
