//! Finds each request its caller's instance.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use cubby_backend::{Backend, Call, Subscription};
use cubby_model::{
    CallError, Caller, Completion, Contents, Conversation, Link, Output, Page, PluginName, Request,
    Target, Workspace,
};
use cubby_support::executor;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::activity::Demand;
use crate::connection::Ending;
use crate::instance::{Instance, Method};
use crate::listing;
use crate::messages::{
    WrittenCompletion, WrittenContents, WrittenConversation, WrittenOutput, WrittenPage,
};
use crate::server::Server;

/// How long a list waits for a remote server, before it has the last known resources instead.
const REMOTE_LIST_WAIT: Duration = Duration::from_millis(500);

pub struct ServerBackend {
    server: Arc<Server>,
    instances: Mutex<HashMap<Owner, Arc<Instance>>>,
    served: Served,
}

type Owner = (Caller, Workspace);

/// Who has had an instance of which plugin, under any settings.
pub type Served = Arc<Mutex<HashSet<(PluginName, Owner)>>>;

impl ServerBackend {
    pub fn new(server: Arc<Server>, served: Served) -> Self {
        Self {
            server,
            instances: Mutex::default(),
            served,
        }
    }

    fn owner(&self, request: &Request) -> Owner {
        let workspace = match self.server.grants.config.files.name_the_workspace() {
            true => request.workspace.clone(),
            false => Workspace::None,
        };
        (request.caller.clone(), workspace)
    }

    /// The caller's instance, which is started if there is none that runs. The demand keeps it
    /// from being stopped as idle before the call reaches it.
    fn instance(&self, call: Call<'_>) -> (Arc<Instance>, Demand) {
        let (owner, mut instances) = (self.owner(call.request), self.instances.lock());
        let earlier = instances.get(&owner).inspect(|it| it.stop_if_outdated());
        let plugin = &self.server.grants.plugin;
        let unreported = match earlier {
            Some(earlier) => {
                let demand = earlier.connection.activity.demand();
                let Some(ending) = earlier.connection.ending() else {
                    return (earlier.clone(), demand);
                };
                (!earlier.is_loss_reported.load(Ordering::Relaxed)).then_some(ending)
            }
            None => {
                let is_first = self.served.lock().insert((plugin.clone(), owner.clone()));
                (!is_first).then_some(Ending::Replaced)
            }
        };
        if let Some(ending) = unreported.filter(|_| !self.server.is_remote()) {
            call.call_log.lost_memory(format!(
                "{plugin} has started afresh, as {ending}. What it held in memory is lost."
            ));
        }
        let (instance, demand) = Instance::start(self.server.clone(), call.request);
        // All callers see one list, so only the person who runs cubby can have it changed.
        if call.request.caller == Caller::Local {
            if earlier.is_some() || self.server.is_remote() {
                instance.connection.lists_changed.notify_one();
            }
            executor::handle().spawn(listing::follow_changes(instance.connection.clone()));
        }
        let instance = Arc::new(instance);
        instances.insert(owner, instance.clone());
        (instance, demand)
    }

    fn is_running(&self, request: &Request) -> bool {
        let instances = self.instances.lock();
        let instance = instances.get(&self.owner(request));
        instance.is_some_and(|instance| instance.connection.ending().is_none())
    }

    /// They were listed for the local caller, whose files and account are not another's.
    fn known_resources(&self, request: &Request) -> Option<Vec<Link>> {
        let grants = &self.server.grants;
        let may_differ = grants.config.files.grant_any() || grants.accounts.is_some();
        let holds = request.caller == Caller::Local || !may_differ;
        holds.then(|| self.server.listing().resources.clone())?
    }

    /// `W` is the result as MCP writes it.
    async fn call<W: DeserializeOwned + Into<T>, T>(
        &self,
        call: Call<'_>,
        name: &'static str,
        params: Value,
    ) -> Result<T, CallError> {
        let may_ask = matches!(name, "tools/call" | "resources/read" | "prompts/get");
        let method = Method {
            name,
            params,
            may_ask,
        };
        let (instance, demand) = self.instance(call);
        let result = instance.call(call, method).await?;
        drop(demand);
        let written = serde_json::from_value::<W>(result);
        written
            .map(Into::into)
            .map_err(|why| instance.malformed(call, why))
    }
}

#[async_trait]
impl Backend for ServerBackend {
    async fn call_tool(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        let (length, name, arguments) =
            (arguments.get().len(), name.to_owned(), arguments.to_owned());
        let params = move || json!({"name": name, "arguments": arguments});
        let params = executor::unblock_if_long(length, params).await;
        self.call::<WrittenOutput, _>(call, "tools/call", params)
            .await
    }

    async fn list_resources(
        &self,
        call: Call<'_>,
        cursor: Option<&str>,
    ) -> Result<Page, CallError> {
        let params = cursor.map_or(json!({}), |cursor| json!({"cursor": cursor}));
        let live = self.call::<WrittenPage, _>(call, "resources/list", params);
        let Some(links) = self
            .known_resources(call.request)
            .filter(|_| cursor.is_none())
        else {
            return live.await;
        };
        let known = Page { links, next: None };
        // Clients list when they connect, which must not start every server.
        if !self.is_running(call.request) {
            return Ok(known);
        }
        if !self.server.is_remote() {
            return live.await;
        }
        let live = tokio::time::timeout(REMOTE_LIST_WAIT, live).await;
        Ok(live.ok().and_then(Result::ok).unwrap_or(known))
    }

    async fn read_resource(&self, call: Call<'_>, uri: &str) -> Result<Contents, CallError> {
        self.call::<WrittenContents, _>(call, "resources/read", json!({"uri": uri}))
            .await
    }

    async fn get_prompt(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: Vec<(String, String)>,
    ) -> Result<Conversation, CallError> {
        let params = json!({"name": name, "arguments": Value::from_iter(arguments)});
        self.call::<WrittenConversation, _>(call, "prompts/get", params)
            .await
    }

    async fn complete(
        &self,
        call: Call<'_>,
        completion: Completion,
    ) -> Result<Vec<String>, CallError> {
        let params = json!({
            "ref": match completion.target {
                Target::Prompt(name) => json!({"type": "ref/prompt", "name": name}),
                Target::Template(uri) => json!({"type": "ref/resource", "uri": uri}),
            },
            "argument": {"name": completion.argument, "value": completion.typed},
            "context": {"arguments": Value::from_iter(completion.chosen)},
        });
        self.call::<WrittenCompletion, _>(call, "completion/complete", params)
            .await
    }

    async fn subscribe(&self, call: Call<'_>, uri: &str) -> Result<Subscription, CallError> {
        let (instance, _demand) = self.instance(call);
        instance.subscribe(call, uri).await
    }
}
