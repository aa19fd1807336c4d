//! Keeps requests that may block or take long off the threads that serve other requests.

use std::sync::Arc;
use std::time::Duration;

use cubby_catalog::{ServedTool, Snapshot};
use cubby_gate::Gate;
use cubby_model::{CallError, Caller, Effect, Output, Request};
use cubby_support::executor::blocking::{self, Blocked};
use futures::future::Either;
use humantime::format_duration;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Server;
use super::work::{Work, WorkResult};

/// Longer arguments take more than a time slice to check.
const LONG_ARGUMENTS: usize = 64 << 10;
/// How long a call keeps those that have to follow it from beginning.
const MAX_LEAD: Duration = Duration::from_millis(500);

impl Server {
    /// One round of `work`, through the gate.
    pub(super) async fn attempt(
        &self,
        work: &Work,
        request: &Request,
    ) -> Result<WorkResult, CallError> {
        if !self.may_block(work, &request.caller) {
            return work.attempt(&self.gate, request).await;
        }
        let (owned, is_tool) = (work.clone(), matches!(work, Work::Tool(_)));
        let round =
            |gate: Arc<Gate>, request| async move { Ok(owned.attempt(&gate, &request).await) };
        match Box::pin(self.isolate(request, Some(work), round)).await {
            Err(blocked) if is_tool => Ok(WorkResult::Output(Output::error(blocked.to_string()))),
            ended => ended?,
        }
    }

    fn may_block(&self, work: &Work, caller: &Caller) -> bool {
        let Work::Tool(call) = work else {
            return true;
        };
        // The gate may find grants that were saved a moment ago.
        let snapshot = self.gate.catalog().current();
        let tool = work.tool(snapshot.seen_by(caller));
        call.arguments.get().len() > LONG_ARGUMENTS
            || tool.is_some_and(|tool| tool.plugin.config.files.grant_any())
    }

    /// Runs `act` on threads of its own, and fails if it is stuck for as long as a call may run.
    pub(super) async fn isolate<T, F>(
        &self,
        request: &Request,
        work: Option<&Work>,
        act: impl FnOnce(Arc<Gate>, Request) -> F,
    ) -> Result<T, CallError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, CallError>> + Send + 'static,
    {
        let (limit, writes) = {
            let snapshot = self.snapshot();
            let tool = work.and_then(|work| work.tool(snapshot.seen_by(&request.caller)));
            let writes = tool.is_some_and(|served| {
                served.tool().effect != Effect::Reads
                    && !served.plugin.config.files.write.is_empty()
            });
            (time_limit(&snapshot, request, tool), writes)
        };
        // A model sends `create_directory` and `write_file` together, and means them in that order.
        let lead = match request.caller {
            Caller::Local if writes => Some(Either::Left(self.order.write().await)),
            Caller::Local => Some(Either::Right(self.order.read().await)),
            _ => None,
        };
        let (running, waits) = oneshot::channel::<()>();
        let leading = async move {
            if lead.is_some() {
                drop(timeout(MAX_LEAD, waits).await);
            }
            drop(lead);
        };
        let acting = act(self.gate.clone(), request.clone());
        let (ended, ()) = tokio::join!(blocking::run(acting, limit, running), leading);
        ended.unwrap_or_else(|Blocked| {
            Err(CallError::Failed(format!(
                "The call was stopped: a file system has not answered it within its limit of {}. It may have done \
                 part of its work, and the step that waits may still take effect.",
                format_duration(limit)
            )))
        })
    }
}

/// That of the tool's plugin, or else the longest that any has.
fn time_limit(snapshot: &Snapshot, request: &Request, tool: Option<&ServedTool>) -> Duration {
    let config = &snapshot.config;
    match tool {
        _ if request.in_task => config.limits.task_timeout,
        Some(tool) => tool.plugin.config.time_limit(&config.limits),
        None => {
            let own = config.plugins.values().filter_map(|plugin| plugin.timeout);
            own.fold(config.limits.timeout, Duration::max)
        }
    }
}
