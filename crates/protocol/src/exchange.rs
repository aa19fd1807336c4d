//! One request being served, and the table of methods.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cubby_model::{Completion, Json, Object, RequestId, Round, Target};
use futures::FutureExt;
use serde::Deserialize;

use super::client::Client;
use super::error::Result;
use super::lists::List;
use super::notifier::Notifier;
use super::wire::json::Members;
use super::wire::params::{Params, optional, typed};
use super::wire::{envelope, results};
use super::{Peer, Reply, Revision, RpcError, Server};

/// Many clients give a call up after a minute.
const MAX_WAIT: Duration = Duration::from_secs(45);

pub struct Exchange {
    pub server: Arc<Server>,
    pub peer: Peer,
    pub client: Client,
    pub id: Json,
    pub log_id: RequestId,
    pub params: Box<Params>,
    pub first_wait: OnceLock<Instant>,
}

impl Exchange {
    /// Every request allocates room for the largest future here, so the rare ones are boxed.
    pub async fn serve(&mut self, method: &str) -> Result<Reply> {
        let revision = self.client.revision;
        let is_stateless = revision.is_stateless();
        let has_tasks = revision >= Revision::V2025_11_25;
        match method {
            "tools/call" => self.call_tool().await,
            "tools/list" => self.list(List::Tools).await,
            "prompts/list" => self.list(List::Prompts).await,
            "prompts/get" => self.get_prompt().boxed().await,
            "resources/templates/list" => self.list(List::Templates).await,
            "resources/list" => self.list_resources().boxed().await,
            "resources/read" => self.read_resource().boxed().await,
            "completion/complete" => self.complete().boxed().await,

            "server/discover" if is_stateless => Ok(self.discover()),
            "subscriptions/listen" if is_stateless => self.listen().boxed().await,

            "initialize" if !is_stateless => self.initialize(),
            "ping" if !is_stateless => Ok(self.reply(|_| {})),
            "logging/setLevel" if !is_stateless => self.set_log_level(),
            "resources/subscribe" if !is_stateless => self.subscribe().boxed().await,
            "resources/unsubscribe" if !is_stateless => self.unsubscribe(),

            "tasks/get" if has_tasks => self.get_task().boxed().await,
            "tasks/cancel" if has_tasks => self.cancel_task().boxed().await,
            "tasks/update" if is_stateless => self.update_task().boxed().await,
            "tasks/result" if has_tasks && !is_stateless => self.task_result().boxed().await,

            _ => Err(RpcError::unknown_method(
                format_args!(
                    "cubby has no method `{method:.100}` in MCP {}.",
                    revision.name()
                ),
                revision,
            )),
        }
    }

    /// When the request has waited long enough, for approval and for its task together.
    pub fn deadline(&self) -> Instant {
        *self.first_wait.get_or_init(Instant::now) + MAX_WAIT
    }

    pub fn reply(&self, fill: impl FnOnce(&mut Members)) -> Reply {
        self.reply_as("complete", None, fill)
    }

    /// A result with this `resultType` and these members of `_meta`.
    pub fn reply_as(
        &self,
        kind: &str,
        meta: Option<&Object>,
        fill: impl FnOnce(&mut Members),
    ) -> Reply {
        Reply::result(&self.id, |result| {
            envelope::result_head(result, self.client.revision, kind, meta);
            fill(result);
        })
    }

    /// The first round of this request, as the gate takes it.
    pub fn first_round(&mut self) -> cubby_model::Request {
        let meta = self.params.meta.take().unwrap_or_default();
        cubby_model::Request {
            id: self.log_id,
            caller: self.peer.caller.clone(),
            workspace: self.workspace(),
            capabilities: self.client.capabilities.clone(),
            roots_changes: (self.peer.session.as_ref())
                .map_or(0, |it| it.state.lock().roots_changes),
            offers_forms: self.client.offers.forms,
            waits_for_approval: self.waits_for_approval(),
            client_left: None,
            meta: meta.others,
            in_task: false,
            round: Round::default(),
            sink: Notifier::if_wanted(&self.peer.outlet, &self.client, meta.progress_token),
        }
    }

    async fn list_resources(&mut self) -> Result<Reply> {
        let request = self.first_round();
        let cursor = self.params.cursor.as_deref();
        let page = self.server.gate.list_resources(&request, cursor).await?;
        Ok(self.reply(|result| results::page(result, &page, self.client.revision)))
    }

    async fn complete(&mut self) -> Result<Reply> {
        #[derive(Deserialize)]
        #[serde(tag = "type")]
        enum Reference {
            #[serde(rename = "ref/prompt")]
            Prompt { name: String },
            #[serde(rename = "ref/resource")]
            Template { uri: String },
        }
        #[derive(Deserialize)]
        struct Argument {
            name: String,
            value: String,
        }
        #[derive(Default, Deserialize)]
        struct Context {
            arguments: Option<BTreeMap<String, String>>,
        }

        let argument: Argument = typed(self.params.argument.as_deref(), "argument")?;
        let context: Context = optional(self.params.context.as_deref(), "context")?;
        let completion = Completion {
            target: match typed(self.params.reference.as_deref(), "ref")? {
                Reference::Prompt { name } => Target::Prompt(name),
                Reference::Template { uri } => Target::Template(uri),
            },
            argument: argument.name,
            typed: argument.value,
            chosen: context.arguments.into_iter().flatten().collect(),
        };
        let request = self.first_round();
        let values = self.server.gate.complete(&request, completion).await?;
        Ok(self.reply(|result| results::completion(result, &values)))
    }
}
