//! Serves each request to a component in an instance of its own.

use std::sync::Arc;

use async_trait::async_trait;
use cubby_backend::{Backend, Call, PluginGrants};
use cubby_capability::{Capabilities, Permissions};
use cubby_model::{CallError, Completion, Contents, Conversation, Exceeded, Output, Page};
use cubby_support::executor::LONG_JSON;
use cubby_support::executor::blocking::{self, Blocked};
use serde_json::value::RawValue;

use crate::contract::Answer;
use crate::error::RunError;
use crate::instance::{Bounds, Run};
use crate::loader::LazyCode;
use crate::scheduler::Turns;

pub(crate) struct ComponentBackend {
    code: LazyCode,
    permissions: Permissions,
    turns: Turns,
}

impl ComponentBackend {
    pub(crate) fn new(code: LazyCode, grants: Arc<PluginGrants>) -> Self {
        Self {
            code,
            permissions: Permissions::new(grants),
            turns: Turns::default(),
        }
    }

    /// Has `request` make one call. `is_long` says that converting its arguments takes a while.
    async fn run<T, F>(
        &self,
        call: Call<'_>,
        is_long: bool,
        request: impl FnOnce(Run) -> F,
    ) -> Result<T, CallError>
    where
        T: Send + 'static,
        F: Future<Output = Answer<T>> + Send + 'static,
    {
        let grants = &self.permissions.grants;
        let bounds = self.bounds(call);
        let answer = async {
            let running = request(Run {
                code: self.code.get().await?,
                turns: self.turns.clone(),
                capabilities: Capabilities::for_call(&self.permissions, call),
                bounds,
                call_log: call.call_log.clone(),
                caller: Some(call.request.caller.clone()),
            });
            // File operations block their thread, for good if the file system hangs.
            if !is_long && !grants.config.files.grant_any() {
                return running.await;
            }
            let on_wait = || call.lead.iter().for_each(|lead| lead.release());
            let ended =
                blocking::run(call.unfinished.track_future(running), bounds.time, on_wait).await;
            ended.unwrap_or_else(|Blocked| Err(Exceeded::FileSystemTime(bounds.time).into()))
        };
        answer
            .await
            .map_err(|error: RunError| error.for_caller(&grants.plugin, call.call_log))?
    }

    fn bounds(&self, call: Call<'_>) -> Bounds {
        let grants = &self.permissions.grants;
        let (time, out_of_time) = grants.time_limit(call.request);
        Bounds {
            time,
            out_of_time,
            memory: grants.memory(),
            result_size: grants.limits.result_size,
        }
    }
}

#[async_trait]
impl Backend for ComponentBackend {
    async fn call_tool(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        let is_long = arguments.get().len() > LONG_JSON;
        self.run(call, is_long, |run| {
            run.call_tool(name.to_owned(), arguments.to_owned())
        })
        .await
    }

    async fn list_resources(
        &self,
        call: Call<'_>,
        cursor: Option<&str>,
    ) -> Result<Page, CallError> {
        self.run(call, false, |run| {
            run.list_resources(cursor.map(str::to_owned))
        })
        .await
    }

    async fn read_resource(&self, call: Call<'_>, uri: &str) -> Result<Contents, CallError> {
        self.run(call, false, |run| run.read_resource(uri.to_owned()))
            .await
    }

    async fn get_prompt(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: Vec<(String, String)>,
    ) -> Result<Conversation, CallError> {
        self.run(call, false, |run| {
            run.get_prompt(name.to_owned(), arguments)
        })
        .await
    }

    async fn complete(
        &self,
        call: Call<'_>,
        completion: Completion,
    ) -> Result<Vec<String>, CallError> {
        self.run(call, false, |run| run.complete(completion)).await
    }
}
