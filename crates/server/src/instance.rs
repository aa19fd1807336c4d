//! One caller's running server, and a call's way through it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use cubby_backend::{Call, PluginGrants};
use cubby_model::{CallError, Json, Object, Request, RequestId};
use cubby_sandbox::RunError;
use cubby_support::executor;
use parking_lot::Mutex;
use rmcp::model::{ClientNotification, CustomNotification, ErrorCode};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::activity::{CallGuard, Demand};
use crate::connection::{Connection, Ending};
use crate::questions::{Asked, InputRequired, Resumption};
use crate::request::{OpenRequest, RequestError};
use crate::server::Server;
use crate::subscription::Subscriptions;

/// How many of an instance's requests can wait for the client's answers.
const MAX_SUSPENDED: usize = 64;

/// Dropping it ends the server.
pub struct Instance {
    pub connection: Arc<Connection>,
    pub subscriptions: Subscriptions,
    /// By the key of their question.
    suspended: Mutex<HashMap<String, Suspended>>,
    roots_changes: AtomicU64,
    variables: Vec<Option<String>>,
    /// Whether a reply has said that it ended.
    pub is_loss_reported: AtomicBool,
}

/// A request whose question is with the client.
struct Suspended {
    request: OpenRequest,
    answer: oneshot::Sender<Json>,
    since: Instant,
}

/// What a call asks of the server.
pub struct Method {
    pub name: &'static str,
    pub params: Value,
    /// Whether the client can be asked a question before its result.
    pub may_ask: bool,
}

impl Instance {
    /// The demand keeps it from being stopped as idle before its first request.
    pub fn start(server: Arc<Server>, request: &Request) -> (Self, Demand) {
        let variables = changeable_variables(&server.grants);
        let connection = Arc::new(Connection::new(server, request.caller.clone()));
        let request = Request {
            sink: None,
            ..request.clone()
        };
        let (running, roots_changes) = (connection.clone(), request.roots_changes.into());
        let demand = connection.activity.demand();
        executor::handle().spawn(async move { running.run(&request).await });
        let instance = Self {
            connection,
            subscriptions: Subscriptions::default(),
            suspended: Mutex::default(),
            roots_changes,
            variables,
            is_loss_reported: false.into(),
        };
        (instance, demand)
    }

    /// A server reads its variables once, so a secret that was set or removed since has to end it.
    pub fn stop_if_outdated(&self) {
        if self.variables != changeable_variables(&self.connection.grants) {
            self.connection.stop(Ending::Replaced);
        }
    }

    /// Runs one round of `call`, within its time limit.
    pub async fn call(&self, call: Call<'_>, method: Method) -> Result<Value, CallError> {
        let guard = (self.connection.activity).open(call.call_log, call.request.sink.clone());
        self.limit(call, self.exchange(call, &guard, method)).await
    }

    /// Holds `work` to the time limit of `call`, and says so if the server is lost over it.
    pub async fn limit<T>(
        &self,
        call: Call<'_>,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let grants = &self.connection.grants;
        let (time, out_of_time) = grants.time_limit(call.request);
        let result = match tokio::time::timeout(time, work).await {
            Ok(result) => result,
            Err(_) => {
                self.connection.check_pulse().await;
                Err(RunError::from(out_of_time(time)).for_caller(&grants.plugin, call.call_log))
            }
        };
        let is_lost = self.connection.ending().is_some() && !self.connection.server.is_remote();
        if result.is_err() && is_lost {
            self.is_loss_reported.store(true, Ordering::Relaxed);
            call.call_log.lost_memory(format!(
                "{} starts afresh at its next call. What it held in memory is lost.",
                grants.plugin
            ));
        }
        result
    }

    async fn exchange(
        &self,
        call: Call<'_>,
        guard: &CallGuard,
        method: Method,
    ) -> Result<Value, CallError> {
        let may_ask = method.may_ask;
        let mut request = self.open(call, method).await?;
        loop {
            guard.hear_progress(&request.progress_token);
            let result = tokio::select! {
                biased;
                result = request.result() => result.map_err(|error| self.explain(call, error))?,
                asked = self.connection.inbox.next(), if may_ask => {
                    return Err(self.suspend(request, asked));
                }
            };
            if result["resultType"] == "input_required" {
                let stop = serde_json::from_value(result)
                    .ok()
                    .and_then(InputRequired::into_stop);
                return Err(
                    stop.unwrap_or_else(|| self.malformed(call, "its question is not MCP's"))
                );
            }
            // This request blocks until the task has ended, so the server runs for that long.
            let Some(task) = result.pointer("/task/taskId") else {
                return Ok(result);
            };
            let waiting =
                (self.connection).send("tasks/result", json!({"taskId": task}), Object::new());
            request = waiting.await.map_err(|error| self.explain(call, error))?;
        }
    }

    /// Sends the request, or takes up the one that an earlier round has left open.
    async fn open(&self, call: Call<'_>, method: Method) -> Result<OpenRequest, CallError> {
        let (request, mut params) = (call.request, method.params);
        match Resumption::of(&request.round) {
            Some(Resumption::Open { key }) => return self.resume(&key, request),
            Some(Resumption::Again { state, keys }) => {
                let answers = request.round.answers.iter();
                let answers = answers.filter(|(key, _)| keys.contains(key));
                params["inputResponses"] = json!(HashMap::<_, _>::from_iter(answers));
                if !state.is_null() {
                    params["requestState"] = state;
                }
            }
            None => {}
        }
        let meta = (request.meta.as_ref()).and_then(|meta| serde_json::from_str(meta.get()).ok());
        let mut meta: Object = meta
            .inspect(|_| call.call_log.saw_meta())
            .unwrap_or_default();
        if self.connection.is_stateless().await {
            meta.insert("io.modelcontextprotocol/logLevel".into(), "debug".into());
        } else {
            self.tell_of_new_roots(request).await;
            if request.in_task {
                params["task"] = json!({});
            }
        }
        let sent = self.connection.send(method.name, params, meta).await;
        sent.map_err(|error| self.explain(call, error))
    }

    async fn tell_of_new_roots(&self, request: &Request) {
        let known = (self.roots_changes).swap(request.roots_changes, Ordering::Relaxed);
        if known != request.roots_changes
            && self.connection.grants.config.client.roots
            && let Ok(peer) = self.connection.peer().await
        {
            let changed = CustomNotification::new("notifications/roots/list_changed", None);
            // If the server has ended, the request that follows finds that out.
            drop(
                peer.send_notification(ClientNotification::CustomNotification(changed))
                    .await,
            );
        }
    }

    fn suspend(&self, request: OpenRequest, asked: Asked) -> CallError {
        let (Asked { question, answer }, key) = (asked, RequestId::next().to_string());
        let lifetime = self.connection.grants.limits.approval_lifetime;
        let mut suspended = self.suspended.lock();
        suspended.retain(|_, it| it.since.elapsed() < lifetime);
        // A client that never answers must not keep later questions from being asked.
        if suspended.len() == MAX_SUSPENDED
            && let Some(oldest) = suspended.values().map(|it| it.since).min()
        {
            suspended.retain(|_, it| it.since > oldest);
        }
        let since = Instant::now();
        suspended.insert(
            key.clone(),
            Suspended {
                request,
                answer,
                since,
            },
        );
        Resumption::Open { key: key.clone() }.after(vec![(key, question)])
    }

    fn resume(&self, key: &str, next: &Request) -> Result<OpenRequest, CallError> {
        let Suspended {
            request, answer, ..
        } = self.suspended.lock().remove(key).ok_or_else(|| {
            let plugin = &self.connection.grants.plugin;
            CallError::Failed(format!(
                "{plugin} no longer waits for this answer. Make the request anew."
            ))
        })?;
        if let Some(given) = next.round.answers.get(key) {
            // The server may have withdrawn the question since.
            drop(answer.send(given.clone()));
        }
        Ok(request)
    }

    pub fn explain(&self, call: Call<'_>, error: RequestError) -> CallError {
        let plugin = &self.connection.grants.plugin;
        match error {
            RequestError::Refused(error) => {
                let message = match error.data.filter(|data| !data.is_null() && *data != "") {
                    Some(data) => format!("{}\n{data}", error.message),
                    None => error.message.into_owned(),
                };
                match error.code {
                    ErrorCode::INVALID_PARAMS => CallError::Invalid(message),
                    ErrorCode::RESOURCE_NOT_FOUND => CallError::NotFound(message),
                    _ => CallError::Failed(message),
                }
            }
            RequestError::Ended(Ending::Failed(error)) => error.for_caller(plugin, call.call_log),
            RequestError::Ended(Ending::Remote(failure)) => {
                CallError::Failed(format!("{plugin} {failure}"))
            }
            RequestError::Ended(ending) => {
                call.call_log.stopped();
                CallError::Failed(format!("{plugin} was stopped, as {ending}."))
            }
        }
    }

    pub fn malformed(&self, call: Call<'_>, why: impl ToString) -> CallError {
        let why = format!("{:.500}", why.to_string());
        RunError::Malformed(why).for_caller(&self.connection.grants.plugin, call.call_log)
    }
}

/// The values of those that refer to a secret.
fn changeable_variables(grants: &PluginGrants) -> Vec<Option<String>> {
    let templates = grants.config.env.values();
    let with_secrets = templates.filter(|template| template.secrets().next().is_some());
    with_secrets
        .map(|template| template.resolve(&grants.home).ok())
        .collect()
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.connection.stop(Ending::Replaced);
    }
}
