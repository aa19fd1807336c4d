//! Runs a WASI command on pipes, for as long as it lasts.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use cubby_backend::PluginGrants;
use cubby_capability::{Allowance, Capabilities, Permissions, Pipes};
use cubby_model::{CallLog, Request};
use cubby_support::executor::blocking;
use tokio::sync::watch;
use wasmtime::component::ComponentExportIndex;
use wasmtime_wasi::I32Exit;

use crate::error::RunError;
use crate::instance::{begin, new_store};
use crate::loader::LazyCode;
use crate::scheduler::Turns;

/// A command has no time limit of its own: whoever waits for its output has one.
const NO_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);

/// A command with its grants, which can be started many times.
pub struct Command {
    code: LazyCode,
    permissions: Permissions,
    turns: Turns,
}

/// What the owner of a running command steers it with.
#[derive(Clone)]
pub struct Controls {
    /// The command is suspended while this is zero.
    pub demand: watch::Receiver<usize>,
    pub call_log: CallLog,
    pub allowance: Allowance,
}

/// Runs the command and says why it ended. Dropping it frees all that the command held.
pub type Running = Pin<Box<dyn Future<Output = RunError> + Send>>;

impl Command {
    pub(crate) fn new(code: LazyCode, grants: Arc<PluginGrants>) -> Self {
        Self {
            code,
            permissions: Permissions::new(grants),
            turns: Turns::default(),
        }
    }

    pub fn grants(&self) -> &Arc<PluginGrants> {
        &self.permissions.grants
    }

    /// A new instance for the caller and the workspace of `request`.
    pub async fn start(
        &self,
        request: &Request,
        controls: Controls,
    ) -> Result<(Pipes, Running), RunError> {
        let Controls {
            demand,
            call_log,
            allowance,
        } = controls;
        let (grants, turns) = (self.grants(), self.turns.clone());
        let code = self.code.get_unpooled().await?;
        let main: ComponentExportIndex =
            (code.main()).ok_or_else(|| RunError::Rejected("it is not a WASI command".into()))?;
        let (capabilities, pipes) =
            Capabilities::for_command(&self.permissions, request, &call_log, allowance);
        let (caller, result_size) = (request.caller.clone(), grants.limits.result_size);
        let mut store = new_store(&code, grants.memory());
        begin(&mut store, capabilities, result_size);

        let running = async move {
            let run = async {
                store.data_mut().meter.begin_call(Some(caller)).await;
                let instance = code.pre.instantiate_async(&mut store).await?;
                let main = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut store, main)?;
                let (status,) = main.call_async(&mut store, ()).await?;
                Ok(I32Exit(status.is_err().into()).into())
            };
            // Suspended inside the scheduler, so that it never keeps a turn that it is given.
            let run = pin!(while_in_demand(demand, run));
            let ended = code.runtime.scheduler.drive(&turns, run).await;
            RunError::of_trap(&ended.unwrap_or_else(|trap| trap), &call_log, result_size)
        };
        if !grants.config.files.grant_any() {
            return Ok((pipes, Box::pin(running)));
        }
        // File operations block their thread, for good if the file system hangs.
        let running = async {
            let ended = blocking::run(running, NO_LIMIT, || ()).await;
            ended.unwrap_or_else(|_| RunError::Host("a file system does not answer".into()))
        };
        Ok((pipes, Box::pin(running)))
    }
}

async fn while_in_demand<T>(
    mut demand: watch::Receiver<usize>,
    work: impl Future<Output = T>,
) -> T {
    let mut work = pin!(work);
    loop {
        if demand.wait_for(|count| *count > 0).await.is_err() {
            return std::future::pending().await;
        }
        tokio::select! {
            biased;
            _ = demand.wait_for(|count| *count == 0) => {}
            output = &mut work => return output,
        }
    }
}
