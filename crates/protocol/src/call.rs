//! Calling a tool, reading a resource and getting a prompt, round by round.

use cubby_catalog::ServedTool;
use cubby_model::{CallError, Json, Object, Output, Request, TaskSupport, Workspace};
use futures::FutureExt;
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};

use super::error::Result;
use super::exchange::Exchange;
use super::questions::{self, Answers, Asks, MAX_ROUNDS};
use super::seal::Suspended;
use super::wire::json::Members;
use super::wire::params::{optional, required};
use super::wire::results;
use super::work::{ToolCall, Work, WorkResult};
use super::{Disposition, Reply, Revision, RpcError, alias, own_tools, paging, workspace};

impl Exchange {
    pub async fn call_tool(&mut self) -> Result<Reply> {
        let mut name = required(self.params.name.take(), "name")?;
        let mut arguments = match self.params.arguments.take() {
            Some(arguments) if arguments.get().starts_with('{') => arguments,
            Some(_) => return Err(RpcError::invalid_params("`arguments` must be an object.")),
            None => RawValue::from_string("{}".into()).map_err(RpcError::internal)?,
        };
        let snapshot = self.server.snapshot_with(&name).await;
        let (view, profile) = (snapshot.seen_by(&self.peer.caller), self.client.profile);
        if let Some(own) = profile.and_then(|_| alias::resolve(&name, view)) {
            own.clone_into(&mut name);
        }
        let served = view.tool(&name).ok();
        if let Some(added) = profile.and_then(|profile| profile.own_argument) {
            arguments = without(added, &arguments, served).unwrap_or(arguments);
        }
        let support = served.map_or(TaskSupport::Never, |served| served.tool().task);
        // The gate asks for the task once the call is approved, so that none is held while it waits.
        let waits = self.waits_for_approval() && served.is_some_and(|it| it.needs_approval);
        drop(snapshot);
        if support == TaskSupport::Never && self.asks_for_task() {
            let why = format!("`{name:.100}` does not run as a task. Call it without `task`.");
            return Err(RpcError::unknown_method(why, self.client.revision));
        }
        if support == TaskSupport::Required && profile.is_none() {
            self.require_tasks()?;
        }
        self.perform(
            Work::Tool(ToolCall { name, arguments }),
            support != TaskSupport::Never && !waits,
        )
        .await
    }

    pub async fn read_resource(&mut self) -> Result<Reply> {
        let uri = required(self.params.uri.take(), "uri")?;
        if uri.starts_with(paging::URI_PREFIX) {
            return self.read_part_resource(&uri).await;
        }
        self.server.gate.catalog().loaded().await;
        self.perform(Work::Read { uri }, false).await
    }

    pub async fn get_prompt(&mut self) -> Result<Reply> {
        let name = required(self.params.name.take(), "name")?;
        let arguments = optional(self.params.arguments.as_deref(), "arguments")?;
        self.server.gate.catalog().loaded().await;
        self.perform(Work::Prompt { name, arguments }, false).await
    }

    async fn perform(&mut self, work: Work, as_task: bool) -> Result<Reply> {
        let mut request = self.first_round();
        let mut given: Answers =
            optional(self.params.input_responses.as_deref(), "inputResponses")?;
        if let Work::Tool(call) = &work
            && own_tools::includes(&call.name)
        {
            let outcome = self.call_own_tool(call, &work, given).boxed().await;
            return outcome.or_else(|error| self.fail(error, &work));
        }
        if let Some(sealed) = &self.params.request_state {
            let opened = self.server.seal.open(sealed, &request.caller, &work);
            match opened.boxed().await? {
                Suspended::Task(id) => {
                    return self.resume_following(&id, &work, given).boxed().await;
                }
                Suspended::Round {
                    round,
                    asked,
                    roots,
                } => {
                    request.round = round;
                    if let Some(roots) = roots {
                        workspace::set_roots(&mut request, roots);
                    }
                    let answers =
                        questions::pick(&mut given, asked.iter().map(|(key, kind)| (key, *kind)))?;
                    questions::absorb(&mut request, answers);
                    given.clear();
                }
            }
        }
        if as_task {
            return self.run_as_task(work, request).boxed().await;
        }
        for _ in 0..MAX_ROUNDS {
            let asks = match work.attempt(&self.server.gate, &request).await {
                Ok(outcome) => return self.conclude(outcome, &work).await,
                Err(CallError::NeedsInput(asked)) => {
                    questions::prepare(*asked, &mut request, &self.client)
                }
                Err(CallError::NeedsTask(round)) if matches!(work, Work::Tool(_)) => {
                    request.round = *round;
                    return self.run_as_task(work, request).boxed().await;
                }
                Err(CallError::NeedsApproval(pending)) => {
                    if self.wait_for_decision(&pending, &mut request).boxed().await {
                        continue;
                    }
                    return Ok(self.tool_reply(&Output::error(pending.message), None));
                }
                Err(stop) => return Err(self.explain(stop, &work)),
            };
            let turn = async { self.ask(asks?, &work, &mut request, &mut given).await };
            match turn.boxed().await {
                Ok(None) => {}
                Ok(Some(reply)) => return Ok(reply),
                Err(error) => return self.fail(error, &work),
            }
        }
        self.fail(questions::too_many_rounds(), &work)
    }

    /// Adds the answers to `request`, or gives the reply that sends the client off for them.
    async fn ask(
        &self,
        asks: Asks,
        work: &Work,
        request: &mut Request,
        given: &mut Answers,
    ) -> Result<Option<Reply>> {
        if !self.client.revision.is_stateless() {
            let was_unasked = request.workspace == Workspace::Unasked;
            questions::absorb(request, self.ask_directly(&asks, None).await?);
            if was_unasked && let Some(session) = &self.peer.session {
                session.state.lock().workspace = Some(request.workspace.clone());
            }
            return Ok(None);
        }
        let asked = asks.iter().map(|(key, ask)| (key, ask.kind));
        if questions::is_anticipated(&asks, given) {
            questions::absorb(request, questions::pick(given, asked)?);
            return Ok(None);
        }
        let state = Suspended::Round {
            round: std::mem::take(&mut request.round),
            asked: asked.map(|(key, kind)| (key.clone(), kind)).collect(),
            roots: match &request.workspace {
                Workspace::Roots(roots) => Some(roots.to_vec()),
                Workspace::WorkingDirectory => Some(Vec::new()),
                Workspace::None | Workspace::Unasked | Workspace::Unknown { .. } => None,
            },
        };
        self.input_required(&asks, &state, work).await.map(Some)
    }

    pub async fn input_required(
        &self,
        asks: &Asks,
        state: &Suspended,
        work: &Work,
    ) -> Result<Reply> {
        let lifetime = self.server.snapshot().config.limits.approval_lifetime;
        let sealed = self
            .server
            .seal
            .close(state, &self.peer.caller, work, lifetime)
            .await?;
        Ok(self.reply_as("input_required", None, |result| {
            if !asks.is_empty() {
                result.value("inputRequests", questions::input_requests(asks));
            }
            result.value("requestState", &sealed);
        }))
    }

    async fn conclude(&self, outcome: WorkResult, work: &Work) -> Result<Reply> {
        let revision = self.client.revision;
        Ok(match outcome {
            WorkResult::Output(mut output) => {
                self.server
                    .present(&mut output, work, &self.peer.caller, &self.client)
                    .await;
                self.tool_reply(&output, None)
            }
            WorkResult::Contents { uri, contents } => self.reply_with(&contents.extra, |result| {
                results::contents(result, &uri, &contents, revision);
            }),
            WorkResult::Conversation(prompt) => self.reply_with(&prompt.extra, |result| {
                results::conversation(result, &prompt, revision);
            }),
        })
    }

    /// A result with the `_meta` of a plugin's `extra`.
    fn reply_with(&self, extra: &Object, fill: impl FnOnce(&mut Members)) -> Reply {
        self.reply_as("complete", results::meta(extra).as_ref(), fill)
    }

    /// `host_meta` joins the plugin's own `_meta`.
    pub fn tool_reply(&self, output: &Output, host_meta: Option<Object>) -> Reply {
        let mut meta = results::meta(&output.extra);
        if let Some(host_meta) = host_meta {
            meta.get_or_insert_default().extend(host_meta);
        }
        self.reply_as("complete", meta.as_ref(), |result| {
            results::tool(result, output, self.client.revision);
        })
    }

    /// A tool that was found fails by its result where MCP allows, since the model reads that.
    pub fn fail(&self, error: RpcError, work: &Work) -> Result<Reply> {
        match work {
            Work::Tool(_) if error.disposition == Disposition::Served => {
                Ok(self.tool_reply(&Output::error(error.message), None))
            }
            _ => Err(error),
        }
    }

    fn explain(&self, stop: CallError, work: &Work) -> RpcError {
        match (stop, work) {
            (CallError::NotFound(why), Work::Read { uri }) => {
                RpcError::no_resource(why, uri, self.client.revision)
            }
            (stop, _) => stop.into(),
        }
    }

    /// Whether the client chose a task for this call, as only 2025-11-25 lets it.
    pub fn asks_for_task(&self) -> bool {
        self.client.revision == Revision::V2025_11_25 && self.params.task.is_some()
    }
}

/// `arguments` less the one that the client `added`, unless the tool has one of that name itself.
fn without(added: &str, arguments: &RawValue, tool: Option<&ServedTool>) -> Option<Json> {
    let schema = tool.and_then(|tool| tool.input_schema());
    if schema.is_some_and(|schema| schema.names(added)) {
        return None;
    }
    let mut members: IndexMap<String, &RawValue> = serde_json::from_str(arguments.get()).ok()?;
    members.shift_remove(added)?;
    to_raw_value(&members).ok()
}
