//! Tasks for clients that don't know them. The host follows the task for as long as such a client
//! will wait for a call, and then hands the model its id.

use std::time::Instant;

use cubby_model::{Object, Output, Request};
use tokio_util::sync::CancellationToken;

use super::task::{State, Task};
use super::{TaskHandle, runner};
use crate::Reply;
use crate::error::Result;
use crate::exchange::Exchange;
use crate::own_tools::{CANCEL_TASK, WAIT_TASK};
use crate::questions::Answers;
use crate::seal::Suspended;
use crate::work::Work;

impl Exchange {
    pub(super) fn task<'a>(&'a self, id: &'a str) -> TaskHandle<'a> {
        self.server.tasks.handle(&self.peer.caller, id)
    }

    pub(super) async fn start_and_follow(&self, work: Work, request: Request) -> Result<Reply> {
        let _hears_progress = request.sink.clone();
        // Until the client has the id, to cancel the request is its only way to stop the task.
        let abandoned = CancellationToken::new();
        let unless_told = abandoned.clone().drop_guard();
        let client = self.client.clone();
        let started = runner::start(&self.server, work.clone(), request, client, abandoned);
        let reply = match started.await {
            Ok(task) => self.follow_for_a_while(&task.id, &work).await?,
            Err(error) => return self.fail(error, &work),
        };
        unless_told.disarm();
        Ok(reply)
    }

    /// `given` are the answers that came with the request.
    pub async fn resume_following(&self, id: &str, work: &Work, given: Answers) -> Result<Reply> {
        if !given.is_empty() {
            self.task(id).answer(&given).await?;
        }
        self.follow_for_a_while(id, work).await
    }

    async fn follow_for_a_while(&self, id: &str, work: &Work) -> Result<Reply> {
        let timeout = Instant::now() + self.server.snapshot().config.limits.timeout;
        let task = self
            .follow(id, Some(timeout.min(self.deadline())), None)
            .await?;
        if let Some(open) = task.open_questions() {
            return self
                .input_required(open, &Suspended::Task(id.to_owned()), work)
                .await;
        }
        let output = if task.has_ended() {
            self.output_of(&task)
                .unwrap_or_else(|error| Output::error(error.message))
        } else {
            let progress = task
                .progress
                .map(|words| format!(" Progress: {words}."))
                .unwrap_or_default();
            let snapshot = self.server.snapshot();
            let served = work.tool(snapshot.seen_by(&self.peer.caller));
            Output {
                // A client drops any other result that lacks the structured content it expects.
                is_error: served.is_some_and(|it| self.client.gets_output_schema(it.tool())),
                ..Output::text(format!(
                    "The call is still running, as a task.{progress}\n\
                     For its result, call {WAIT_TASK} with {{\"id\":\"{id}\"}}. To stop it, call {CANCEL_TASK}."
                ))
            }
        };
        Ok(self.tool_reply(&output, None))
    }

    /// Waits until the task ends, or `deadline` passes, or it has questions that only a reply can
    /// carry. Those that can be asked meanwhile are, with `meta`.
    pub(super) async fn follow(
        &self,
        id: &str,
        deadline: Option<Instant>,
        meta: Option<&Object>,
    ) -> Result<Task> {
        let (handle, session) = (self.task(id), self.peer.session.as_ref());
        let is_out_of_time = || match deadline {
            Some(deadline) => deadline <= Instant::now(),
            // Else a task could keep the process for long after its client has left.
            None => session.is_some_and(|session| session.hung_up.is_cancelled()),
        };
        let mut changes = self.server.tasks.changes.watch(id);
        loop {
            let task = handle.get().await?;
            match task.open_questions() {
                Some(_) if self.client.revision.is_stateless() => return Ok(task),
                Some(open) => {
                    match self.ask_directly(open, meta).await {
                        Ok(answers) => handle.answer(&answers).await?,
                        Err(error) => handle.set_state(State::Failed(error)).await?,
                    };
                }
                None if task.has_ended() || is_out_of_time() => {
                    return Ok(task);
                }
                None => changes.next_look().await,
            }
        }
    }

    pub async fn cancel_and_report(&self, id: &str) -> Result<String> {
        let task = self.task(id).set_state(State::Cancelled).await?;
        Ok(match task.state {
            State::Cancelled => "The task is cancelled.".to_owned(),
            _ => format!("The task had ended already. For its result, call {WAIT_TASK}."),
        })
    }
}
