//! Runs one task to its end, and keeps its record true meanwhile.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};
use std::time::Instant;

use cubby_model::{CallError, Caller, Level, PluginName, Progress, Request, Sink};
use cubby_store::Record;
use cubby_support::executor;
use futures::FutureExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::task::{State, Task};
use super::{POLL_INTERVAL, TaskHandle, interrupted};
use crate::client::Client;
use crate::error::Result;
use crate::notifier::clipped;
use crate::questions::{self, Answers, Asks, MAX_ROUNDS};
use crate::wire::results;
use crate::work::{Work, WorkResult};
use crate::{RpcError, Server};

struct Runner {
    server: Arc<Server>,
    id: String,
    caller: Caller,
    client: Client,
    sink: Arc<TaskSink>,
}

/// Gives the task once it is stored. From the first, `abandoned` cancels it. For as long as the
/// sink of `request` lives elsewhere, it hears of the task's progress.
pub async fn start(
    server: &Arc<Server>,
    work: Work,
    mut request: Request,
    client: Client,
    abandoned: CancellationToken,
) -> Result<Task> {
    let tasks = &server.tasks;
    let place = tasks.running.token();
    let limit = server.snapshot().config.limits.tasks;
    if tasks.running.len() > limit as usize {
        return Err(RpcError::internal(format_args!(
            "As many tasks are running as limits.tasks allows ({limit}). Try again when one has ended."
        )));
    }
    let mut task = Task::new();
    let lock = server.gate.store().lock(Task::OWNER, &task.id).await?;
    let id = task.id.clone();
    let handle = tasks.handle(&request.caller, &id);
    handle.write(&mut task, None).await?;

    let sink = Arc::new(TaskSink {
        unrecorded: Mutex::default(),
        follower: request.sink.as_ref().map(Arc::downgrade),
    });
    request.in_task = true;
    request.waits_for_approval = false;
    request.sink = Some(sink.clone());
    let runner = Runner {
        server: server.clone(),
        id,
        caller: request.caller.clone(),
        client,
        sink,
    };
    let run = async move {
        let log_id = request.id;
        let state = tokio::select! {
            // A call that is stopped says what it had changed.
            biased;
            outcome = AssertUnwindSafe(runner.rounds(&work, request)).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(RpcError::panicked(log_id))).unwrap_or_else(State::Failed)
            }
            _ = abandoned.run_until_cancelled(runner.keep_record()) => State::Cancelled,
            error = runner.server.stopped() => State::Failed(error),
            // Others now take the task for crashed, so it must not go on.
            () = lock.lost() => interrupted(),
        };
        drop(place);
        runner.end(state).await;
        drop(lock);
    };
    server.work().spawn_on(run, executor::handle());
    Ok(task)
}

impl Runner {
    fn task(&self) -> TaskHandle<'_> {
        self.server.tasks.handle(&self.caller, &self.id)
    }

    async fn rounds(&self, work: &Work, mut request: Request) -> Result<State> {
        for round in 1..=MAX_ROUNDS {
            match work.attempt(&self.server.gate, &request).await {
                Ok(WorkResult::Output(mut output)) => {
                    self.server
                        .present(&mut output, work, &self.caller, &self.client)
                        .await;
                    return Ok(State::Completed {
                        result: results::to_json(&output).map_err(RpcError::internal)?,
                        is_error: output.is_error,
                    });
                }
                Ok(_) => return Err(RpcError::internal("Only a tool runs as a task.")),
                Err(CallError::NeedsInput(asked)) => {
                    let asks = questions::prepare(*asked, &mut request, &self.client)?;
                    questions::absorb(&mut request, self.ask(asks, round).await?);
                }
                Err(CallError::NeedsTask(_)) => {
                    return Err(RpcError::internal(
                        "The plugin asked for a task while it ran as one.",
                    ));
                }
                Err(stop) => return Err(stop.into()),
            }
        }
        Err(questions::too_many_rounds())
    }

    async fn ask(&self, asks: Asks, round: u32) -> Result<Answers> {
        let deadline = Instant::now() + self.server.snapshot().config.limits.approval_lifetime;
        // No key may come twice in a task's life, and a plugin may ask the same again.
        let suffix = format!("#{round}");
        let asking = State::Asking {
            open: asks
                .into_iter()
                .map(|(key, ask)| (key + &suffix, ask))
                .collect(),
            answers: Answers::new(),
        };
        let mut changes = self.server.tasks.changes.watch(&self.id);
        let mut task = self.task().set_state(asking).await?;
        while task.open_questions().is_some() {
            if Instant::now() >= deadline {
                return Err(RpcError::internal(
                    "The task's question had no answer within limits.approval_lifetime.",
                ));
            }
            changes.next_look().await;
            (task, _) = self.task().read().await?;
        }
        let is_going_on = !self.task().set_state(State::Working).await?.has_ended();
        match task.state {
            State::Asking { answers, .. } if is_going_on => Ok(answers
                .into_iter()
                .filter_map(|(key, answer)| Some((key.strip_suffix(&suffix)?.to_owned(), answer)))
                .collect()),
            _ => Err(RpcError::internal("The task ended while it was asking.")),
        }
    }

    /// Stores progress as it comes. Returns once someone else has ended the task.
    async fn keep_record(&self) {
        let mut changes = self.server.tasks.changes.watch(&self.id);
        let mut next_write = Instant::now();
        loop {
            let is_due = Instant::now() >= next_write;
            let progress = self.sink.unrecorded.lock().take_if(|_| is_due);
            let task = match progress {
                Some(progress) => {
                    next_write = Instant::now() + POLL_INTERVAL;
                    let words = in_words(&progress);
                    let record = |task: &mut Task| {
                        task.progress = Some(words.clone());
                        Ok(())
                    };
                    self.task().change(record).await
                }
                None => self.task().read().await.map(|(task, _)| task),
            };
            if task.is_ok_and(|task| task.has_ended()) {
                return;
            }
            changes.next_look().await;
        }
    }

    /// If the store takes neither this nor its own refusal, the free lock tells of the failure.
    async fn end(&self, state: State) {
        if let Err(error) = self.task().set_state(state).await {
            drop(self.task().set_state(State::Failed(error)).await);
        }
    }
}

struct TaskSink {
    unrecorded: Mutex<Option<Progress>>,
    follower: Option<Weak<dyn Sink>>,
}

impl TaskSink {
    fn follower(&self) -> Option<Arc<dyn Sink>> {
        self.follower.as_ref()?.upgrade()
    }
}

impl Sink for TaskSink {
    fn progress(&self, progress: Progress) {
        if let Some(follower) = self.follower() {
            follower.progress(progress.clone());
        }
        *self.unrecorded.lock() = Some(progress);
    }

    fn log(&self, plugin: &PluginName, level: Level, message: &str) {
        if let Some(follower) = self.follower() {
            follower.log(plugin, level, message);
        }
    }
}

fn in_words(progress: &Progress) -> String {
    let count = match progress.total {
        Some(total) => format!("{} of {total}", progress.done),
        None => progress.done.to_string(),
    };
    match &progress.message {
        Some(message) => format!("{} ({count})", clipped(message)),
        None => count,
    }
}
