//! Tasks for clients that know them: as an extension of 2026-07-28, and as 2025-11-25 has them.

use cubby_model::{Object, Output, Request};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::task::{State, Task};
use super::{EXTENSION, runner};
use crate::error::Result;
use crate::exchange::Exchange;
use crate::questions::{self, Answers};
use crate::wire::params::{required, typed};
use crate::wire::{envelope, results};
use crate::work::Work;
use crate::{Reply, RpcError};

impl Exchange {
    pub fn require_tasks(&self) -> Result<()> {
        let revision = self.client.revision;
        if revision.is_stateless() && !self.client.offers.tasks {
            let capability = json!({ "extensions": { EXTENSION: {} } });
            return Err(RpcError::missing_capability(
                "the tasks extension",
                capability,
                revision,
            ));
        }
        Ok(())
    }

    pub async fn run_as_task(&self, work: Work, mut request: Request) -> Result<Reply> {
        let revision = self.client.revision;
        if !(self.asks_for_task() || revision.is_stateless() && self.client.offers.tasks) {
            return self.start_and_follow(work, request).await;
        }
        request.sink = None;
        let never = CancellationToken::new();
        let task = runner::start(&self.server, work, request, self.client.clone(), never).await?;
        Ok(self.reply_as("task", None, |result| {
            if revision.is_stateless() {
                task.write(result, revision);
            } else {
                result.object("task", |out| task.write(out, revision));
            }
        }))
    }

    async fn named_task(&self) -> Result<Task> {
        self.require_tasks()?;
        let id = required(self.params.task_id.as_ref(), "taskId")?;
        self.task(id).get().await
    }

    pub async fn get_task(&self) -> Result<Reply> {
        let revision = self.client.revision;
        let task = self.named_task().await?;
        if !revision.is_stateless() {
            return Ok(self.reply(|out| task.write(out, revision)));
        }
        let output = match &task.state {
            State::Completed { .. } => Some(self.output_of(&task)?),
            _ => None,
        };
        Ok(self.reply(|out| {
            task.write(out, revision);
            if let Some(output) = &output {
                out.object("result", |result| {
                    let meta = results::meta(&output.extra);
                    envelope::result_head(result, revision, "complete", meta.as_ref());
                    results::tool(result, output, revision);
                });
            }
            if let State::Failed(error) = &task.state {
                out.value("error", error);
            }
            if let Some(open) = task.open_questions() {
                out.value("inputRequests", questions::input_requests(open));
            }
        }))
    }

    pub async fn update_task(&self) -> Result<Reply> {
        let task = self.named_task().await?;
        let given: Answers = typed(self.params.input_responses.as_deref(), "inputResponses")?;
        self.task(&task.id).answer(&given).await?;
        Ok(self.reply(|_| {}))
    }

    pub async fn cancel_task(&self) -> Result<Reply> {
        let revision = self.client.revision;
        let before = self.named_task().await?;
        let task = self.task(&before.id).set_state(State::Cancelled).await?;
        if revision.is_stateless() {
            Ok(self.reply(|_| {}))
        } else if !before.has_ended() && matches!(task.state, State::Cancelled) {
            Ok(self.reply(|out| task.write(out, revision)))
        } else {
            Err(RpcError::invalid_params(format_args!(
                "The task has ended: it is {}.",
                task.status(revision)
            )))
        }
    }

    pub async fn task_result(&self) -> Result<Reply> {
        let id = self.named_task().await?.id;
        let related = (
            "io.modelcontextprotocol/related-task".to_owned(),
            json!({ "taskId": id }),
        );
        let meta = Object::from_iter([related]);
        let task = self.follow(&id, None, Some(&meta)).await?;
        Ok(self.tool_reply(&self.output_of(&task)?, Some(meta)))
    }

    /// What the call would have given, had it not been a task.
    pub(super) fn output_of(&self, task: &Task) -> Result<Output> {
        match &task.state {
            State::Completed { result, .. } => {
                results::from_json(result).map_err(RpcError::internal)
            }
            State::Failed(error) => Err(error.clone()),
            State::Cancelled => Err(RpcError::internal("The task was cancelled.")),
            State::Working | State::Asking { .. } => {
                Err(RpcError::internal("The task has not ended."))
            }
        }
    }
}
