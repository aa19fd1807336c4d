//! Calls that outlast their request.
//!
//! A task's record in the store is all that is known of it, so any process can report on it, answer
//! its questions or cancel it. The process that runs it holds a lock meanwhile: a task that has
//! not ended, and whose lock is free, has crashed. Nothing ever starts a task again.

mod changes;
mod follow;
mod methods;
mod runner;
mod task;

use std::sync::Arc;
use std::time::Duration;

use cubby_gate::Gate;
use cubby_model::Caller;
use cubby_store::{Commit, Record, Records};
use tokio_util::task::TaskTracker;

use self::changes::Changes;
use self::task::{State, Task};
use super::RpcError;
use super::error::Result;
use super::questions::{self, Answers};

pub const EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// How soon a change that no one announced is noticed, and how often clients should poll.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub struct Tasks {
    gate: Arc<Gate>,
    records: Records<Task>,
    running: TaskTracker,
    changes: Changes,
}

impl Tasks {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self {
            records: Records::new(gate.store().clone()),
            running: TaskTracker::new(),
            changes: Changes::new(gate.store().clone()),
            gate,
        }
    }

    fn handle<'a>(&'a self, caller: &'a Caller, id: &'a str) -> TaskHandle<'a> {
        let tasks = self;
        TaskHandle { tasks, caller, id }
    }
}

/// One caller's task, which may not exist.
#[derive(Clone, Copy)]
struct TaskHandle<'a> {
    tasks: &'a Tasks,
    caller: &'a Caller,
    id: &'a str,
}

impl TaskHandle<'_> {
    async fn read(self) -> Result<(Task, u64)> {
        let Self { tasks, caller, id } = self;
        tasks
            .records
            .get(&caller.to_string(), id)
            .await?
            .ok_or_else(|| {
                RpcError::invalid_params(format_args!(
                    "There is no task `{id:.100}`. One that has ended is kept for limits.retention."
                ))
            })
    }

    /// Writes `task` if its record is still at `version`.
    async fn write(self, task: &mut Task, version: Option<u64>) -> cubby_store::Result<()> {
        let snapshot = self.tasks.gate.catalog().snapshot();
        let limits = &snapshot.config.limits;
        task.touch(limits);
        // There is always room to say that a task has ended.
        let is_notice = matches!(task.state, State::Failed(_) | State::Cancelled);
        let commit = Commit {
            checks: vec![(task.id.clone(), version)],
            writes: vec![task.put(&task.id)],
            expires: Some(task.expires),
            quota: (!is_notice).then_some(limits.state_size),
            ..Commit::default()
        };
        let scope = self.caller.to_string();
        self.tasks.records.commit(&scope, commit).await
    }

    /// Edits a task unless it has ended, and gives it as it then is.
    async fn change(self, edit: impl Fn(&mut Task) -> Result<()>) -> Result<Task> {
        loop {
            let (mut task, version) = self.read().await?;
            if task.has_ended() {
                return Ok(task);
            }
            edit(&mut task)?;
            match self.write(&mut task, Some(version)).await {
                Err(cubby_store::Error::Conflict) => {}
                written => {
                    written?;
                    self.tasks.changes.announce(self.id);
                    return Ok(task);
                }
            }
        }
    }

    async fn set_state(self, state: State) -> Result<Task> {
        self.change(|task| {
            task.state = state.clone();
            Ok(())
        })
        .await
    }

    /// The task as a client is to see it: failed, if nothing runs it any more.
    async fn get(self) -> Result<Task> {
        let (task, _) = self.read().await?;
        let store = self.tasks.gate.store();
        if task.has_ended() || store.try_lock(Task::OWNER, &task.id).await?.is_none() {
            return Ok(task);
        }
        self.set_state(interrupted()).await
    }

    /// Hands the task whichever of `given` it is waiting for.
    async fn answer(self, given: &Answers) -> Result<Task> {
        self.change(|task| {
            if let State::Asking { open, answers } = &mut task.state {
                let asked = open.iter().map(|(key, ask)| (key, ask.kind));
                answers.append(&mut questions::pick(&mut given.clone(), asked)?);
                open.retain(|key, _| !answers.contains_key(key));
            }
            Ok(())
        })
        .await
    }
}

/// The end of a task whose lock was freed while it ran.
fn interrupted() -> State {
    State::Failed(RpcError::internal(
        "cubby stopped, or lost its store, while the task was running. It may have done part of its work, and was not run again.",
    ))
}
