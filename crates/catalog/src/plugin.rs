//! A loaded file together with its grants.

use std::path::PathBuf;
use std::sync::Arc;

use cubby_accounts::Accounts;
use cubby_capability::net::NetRules;
use cubby_capability::{Call, Capabilities, PluginGrants};
use cubby_config::PluginConfig;
use cubby_model::{
    CallError, Completion, Contents, Conversation, Exceeded, Listing, Output, Page, PluginName,
};
use cubby_sandbox::{Answer, Bounds, Run, RunError};
use serde_json::value::RawValue;

use super::component_loader::ComponentLoader;
use super::program::Program;

pub struct Plugin {
    pub name: PluginName,
    pub file: PathBuf,
    /// The file's SHA-256, in hexadecimal.
    pub digest: String,
    pub listing: Arc<Listing>,
    pub config: Arc<PluginConfig>,
    pub net: Arc<NetRules>,
    pub(super) program: Arc<Program>,
    pub(super) grants: Arc<PluginGrants>,
    component_loader: Arc<ComponentLoader>,
}

impl Plugin {
    pub(super) fn new(
        program: Arc<Program>,
        grants: PluginGrants,
        component_loader: Arc<ComponentLoader>,
    ) -> Self {
        Self {
            name: grants.plugin.clone(),
            file: program.file.clone(),
            digest: program.digest.clone(),
            listing: described(&program.listing, &grants.config),
            config: grants.config.clone(),
            net: grants.net.clone(),
            grants: Arc::new(grants),
            program,
            component_loader,
        }
    }

    pub fn accounts(&self) -> Option<&Accounts> {
        self.grants.accounts.as_deref()
    }

    pub async fn call_tool(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        self.conclude(
            call,
            self.prepare(call).await?.call_tool(name, arguments).await,
        )
    }

    pub async fn list_resources(
        &self,
        call: Call<'_>,
        cursor: Option<&str>,
    ) -> Result<Page, CallError> {
        self.conclude(call, self.prepare(call).await?.list_resources(cursor).await)
    }

    pub async fn read_resource(&self, call: Call<'_>, uri: &str) -> Result<Contents, CallError> {
        self.conclude(call, self.prepare(call).await?.read_resource(uri).await)
    }

    pub async fn get_prompt(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: Vec<(String, String)>,
    ) -> Result<Conversation, CallError> {
        self.conclude(
            call,
            self.prepare(call).await?.get_prompt(name, &arguments).await,
        )
    }

    pub async fn complete(
        &self,
        call: Call<'_>,
        completion: Completion,
    ) -> Result<Vec<String>, CallError> {
        self.conclude(call, self.prepare(call).await?.complete(completion).await)
    }

    async fn prepare<'a>(&'a self, call: Call<'a>) -> Result<Run<'a>, CallError> {
        let stop = |fault: RunError| fault.into_stop(&self.name, call.call_log);
        let limits = &self.grants.limits;
        let (time, out_of_time): (_, fn(_) -> _) = if call.request.in_task {
            (limits.task_timeout, Exceeded::TaskTime)
        } else {
            (self.config.time_limit(limits), Exceeded::Time)
        };
        let (sandbox, code) = self
            .program
            .code(&self.component_loader)
            .await
            .map_err(stop)?;
        Ok(Run {
            code,
            sandbox,
            turns: &self.program.turns,
            capabilities: Capabilities::for_call(&self.grants, call),
            bounds: Bounds {
                time,
                out_of_time,
                memory: self.grants.memory(),
                result_size: limits.result_size,
            },
            call_log: call.call_log,
        })
    }

    fn conclude<T>(&self, call: Call<'_>, answer: Answer<T>) -> Result<T, CallError> {
        let mut answer = answer.map_err(|fault| fault.into_stop(&self.name, call.call_log))?;
        // The plugin hands on only its own note. The rest of the round goes on as it came.
        let round = &call.request.round;
        match &mut answer {
            Err(CallError::NeedsInput(questions)) => {
                questions.round.answers = round.answers.clone();
                questions.round.approval = round.approval.clone();
            }
            Err(CallError::NeedsTask(next)) => **next = round.clone(),
            _ => {}
        }
        answer
    }
}

/// `listing` with the descriptions that `cubby.toml` gives.
fn described(listing: &Arc<Listing>, config: &PluginConfig) -> Arc<Listing> {
    let mut listing = listing.clone();
    for (name, description) in &config.describe {
        let mut tools = Arc::make_mut(&mut listing).tools.iter_mut();
        if let Some(tool) = tools.find(|tool| tool.label.name == *name) {
            tool.label.description = Some(description.clone());
        }
    }
    listing
}
