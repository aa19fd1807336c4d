//! Why a plugin gave no answer.

use std::fmt;

use cubby_backend::LoadError;
use cubby_capability::Capabilities;
use cubby_capability::files::NotSynced;
use cubby_model::{CallError, CallLog, Exceeded, PluginName};
use wasmtime::component::ResourceTableError;
use wasmtime::{OutOfMemory, PoolConcurrencyLimitError, Trap};
use wasmtime_wasi::I32Exit;

use super::engine::{MAX_CORE_INSTANCES, MAX_MEMORIES, MAX_TABLES};
use super::instance::MIN_TRANSFER;

#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    /// The file can't be run.
    #[error("{0}")]
    Rejected(String),
    #[error("{0}")]
    Exceeded(#[from] Exceeded),
    /// It trapped or exited. The text holds what it printed last, such as a panic's message.
    #[error("it crashed: {0}")]
    Crashed(String),
    /// It returned something that the contract does not allow.
    #[error("{0}")]
    Malformed(String),
    /// The host was unable to run it. Another try may work.
    #[error("{0}")]
    Host(String),
}

impl RunError {
    /// How much of a plugin's last output goes into the message.
    const LAST_WORDS: usize = 2048;

    pub(super) fn of_trap(error: &wasmtime::Error, call_log: &CallLog, result_size: u64) -> Self {
        if let Some(exceeded) = error.downcast_ref::<Exceeded>() {
            return (*exceeded).into();
        }
        if error.downcast_ref() == Some(&Trap::StackOverflow) {
            return Exceeded::Stack.into();
        }
        if let Some(ResourceTableError::Full) = error.downcast_ref() {
            return Exceeded::Handles(Capabilities::MAX_HANDLES).into();
        }
        if let Some(not_synced) = error.downcast_ref::<NotSynced>() {
            return Self::Host(not_synced.to_string());
        }
        if is_out_of_memory(error) {
            return Self::Host(
                "cubby is out of memory or address space. Raise `ulimit -v`, or lower `limits.calls` or `memory` in cubby.toml".into(),
            );
        }
        if error.is::<PoolConcurrencyLimitError>() {
            return Self::Host(
                "every instance slot is in use. A higher `limits.calls` takes effect after a restart".into(),
            );
        }
        let cause = match (
            error.downcast_ref::<I32Exit>(),
            error.downcast_ref::<Trap>(),
        ) {
            (Some(I32Exit(status)), _) => format!("it exited with status {status}"),
            // Compilers keep a stack of their own at the low end of memory, so it overflows thus.
            (_, Some(trap @ Trap::MemoryOutOfBounds)) => {
                format!("{trap}, from a stack overflow or a bad pointer")
            }
            _ => error.root_cause().to_string(),
        };
        // wasmtime has no public type for these errors.
        if cause.contains("fuel allocated for hostcalls") {
            return Exceeded::Transfer(result_size.max(MIN_TRANSFER)).into();
        }
        if cause.starts_with("resource limit exceeded") {
            return Self::Rejected(format!(
                "a component may have {MAX_MEMORIES} memories, {MAX_TABLES} tables and {MAX_CORE_INSTANCES} core instances ({cause})"
            ));
        }
        Self::Crashed(call_log.read(|log| {
            let start = log.printed.len().saturating_sub(Self::LAST_WORDS);
            match String::from_utf8_lossy(&log.printed[start..]).trim() {
                "" => cause,
                printed => format!("{cause}\n{printed}"),
            }
        }))
    }

    pub(super) fn of_setup(error: impl fmt::Display) -> Self {
        Self::Host(format!("the sandbox can't be set up: {error:#}"))
    }

    /// What the caller is told.
    pub fn for_caller(self, plugin: &PluginName, call_log: &CallLog) -> CallError {
        call_log.stopped();
        CallError::Failed(match self {
            Self::Exceeded(limit) => format!("{plugin} was stopped: {limit}."),
            Self::Crashed(cause) => {
                call_log.crashed();
                format!("{plugin} crashed: {cause}")
            }
            Self::Malformed(why) => format!("{plugin} gave a bad result: {why}."),
            Self::Rejected(why) | Self::Host(why) => format!("{plugin} can't run: {why}."),
        })
    }
}

impl From<RunError> for LoadError {
    fn from(error: RunError) -> Self {
        use Exceeded::{ListingTime, Memory, TotalMemory};
        match error {
            RunError::Host(_) | RunError::Exceeded(ListingTime(_) | Memory(_) | TotalMemory(_)) => {
                Self::Transient(error.to_string())
            }
            _ => Self::Rejected(error.to_string()),
        }
    }
}

/// Whether the system refused the host a mapping or an allocation.
pub(super) fn is_out_of_memory(error: &wasmtime::Error) -> bool {
    error.is::<OutOfMemory>() || error.chain().any(cubby_platform::process::is_out_of_memory)
}
