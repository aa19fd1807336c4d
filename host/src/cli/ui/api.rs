//! What the page can ask. Nothing here changes a grant.

use std::sync::Arc;
use std::time::Instant;

use anyhow::bail;
use cubby_gate::Gate;
use cubby_gate::approval::{Approval, ApprovalQueue, Status};
use cubby_model::{Caller, Digest, Json};
use cubby_transport::http::console::ConsoleApi;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;
use serde_json::{Value, from_slice, json};

use super::history::History;
use super::timeline::Range;
use crate::cli::call;
use crate::cli::list::Overview;
use crate::cli::remote::ChangeReport;

/// Longer arguments are left to `cubby approvals`: all are sent at every look.
const MAX_SHOWN_ARGUMENT_BYTES: usize = 256 << 10;

pub struct Api {
    gate: Arc<Gate>,
    queue: ApprovalQueue,
    history: Arc<Mutex<History>>,
}

#[derive(Deserialize)]
struct CatalogQuery {
    /// The generation that the page has.
    known: Option<String>,
}

#[derive(Deserialize)]
struct ActivityQuery {
    range: Range,
    tool: Option<String>,
}

/// Arguments and structured results travel as text, since JavaScript would round their numbers.
#[derive(Deserialize)]
struct Call {
    tool: String,
    arguments: String,
}

#[derive(Deserialize)]
struct Decision {
    id: String,
}

impl ConsoleApi for Api {
    fn message_size(&self) -> u64 {
        self.gate.catalog().snapshot().config.limits.message_size
    }

    async fn answer(&self, question: &str, body: &[u8]) -> anyhow::Result<Json> {
        match question {
            "catalog" => self.catalog(from_slice(body)?),
            "activity" => self.activity(from_slice(body)?).await,
            "call" => self.call(from_slice(body)?).await,
            "approvals" => self.approvals().await,
            "grant" => self.decide(from_slice(body)?, Status::Granted).await,
            "deny" => self.decide(from_slice(body)?, Status::Denied).await,
            _ => bail!("There is no /api/{question}."),
        }
    }
}

impl Api {
    pub fn new(gate: Arc<Gate>) -> Self {
        let home = gate.catalog().home();
        Self {
            queue: ApprovalQueue::new(home, gate.store().clone()),
            history: Arc::new(Mutex::new(History::new(home))),
            gate,
        }
    }

    /// Null if nothing has changed.
    fn catalog(&self, query: CatalogQuery) -> anyhow::Result<Json> {
        #[derive(Serialize)]
        struct Catalog<'a> {
            generation: String,
            config_error: Option<&'a str>,
            is_audited: bool,
            #[serde(flatten)]
            overview: Overview<'a>,
        }
        let snapshot = self.gate.catalog().current();
        let home = self.gate.catalog().home();
        // Another process may have seen a remote server change, which makes no new snapshot here.
        let plugins = snapshot.plugins.values();
        let changes = Vec::from_iter(plugins.filter_map(|it| ChangeReport::of(it, home)));
        let changes = Digest::of(&serde_json::to_vec(&changes)?);
        let generation = format!("{}-{changes}", snapshot.generation);
        let catalog = (query.known.as_ref() != Some(&generation)).then(|| Catalog {
            generation,
            config_error: snapshot.config_error.as_deref(),
            is_audited: snapshot.config.audit.enabled,
            overview: Overview::new(home, &snapshot),
        });
        Ok(to_raw_value(&catalog)?)
    }

    async fn activity(&self, ActivityQuery { range, tool }: ActivityQuery) -> anyhow::Result<Json> {
        self.gate.flush_audit().await;
        let history = self.history.clone();
        let look = move || {
            let mut history = history.lock();
            let activity = history.look(range, tool.as_deref(), Timestamp::now())?;
            Ok(to_raw_value(&activity)?)
        };
        tokio::task::spawn_blocking(look).await?
    }

    async fn call(&self, Call { tool, arguments }: Call) -> anyhow::Result<Json> {
        let arguments: Json = serde_json::from_str(&arguments)
            .map_err(|error| anyhow::anyhow!("The arguments are not JSON: {error}"))?;
        let snapshot = self.gate.catalog().loaded().await;
        let started = Instant::now();
        let output = call::to_its_end(&self.gate, snapshot.tool(&tool)?, &arguments, None).await;
        let micros = started.elapsed().as_micros() as u64;
        let mut output = output?;
        let structured = output.structured.take();
        Ok(to_raw_value(&json!({
            "micros": micros,
            "result": cubby_protocol::output_json(&output)?,
            "structured": structured.as_ref().map(|json| json.get()),
        }))?)
    }

    async fn approvals(&self) -> anyhow::Result<Json> {
        let config = &self.gate.catalog().current().config;
        let approvals = self.queue.list(&Caller::Local, config).await?;
        Ok(to_raw_value(&Vec::from_iter(approvals.iter().map(shown)))?)
    }

    async fn decide(&self, Decision { id }: Decision, status: Status) -> anyhow::Result<Json> {
        let config = &self.gate.catalog().current().config;
        let approval = self
            .queue
            .decide(&id, status, &Caller::Local, config)
            .await?;
        Ok(to_raw_value(&shown(&approval))?)
    }
}

fn shown(approval: &Approval) -> Value {
    let arguments = approval.call.arguments.get();
    json!({
        "id": approval.id,
        "status": approval.status,
        "by": approval.by,
        "expires": approval.expires,
        "caller": approval.call.caller,
        "plugin": approval.call.plugin,
        "tool": approval.call.tool,
        "workspace": approval.call.workspace,
        "arguments": (arguments.len() <= MAX_SHOWN_ARGUMENT_BYTES).then_some(arguments),
    })
}
