//! What a WASI command has beyond a call: a command line, pipes, and a life of many calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use cubby_model::{CallLog, Request};
use tokio::io::DuplexStream;
use wasmtime_wasi::cli::{AsyncStdinStream, AsyncStdoutStream};

use super::{Capabilities, Permissions};

/// How much can wait in a pipe.
const PIPE_BYTES: usize = 256 << 10;

pub(super) struct CommandState {
    pub stdin: AsyncStdinStream,
    pub stdout: AsyncStdoutStream,
    pub allowance: Allowance,
}

/// The host's ends of a command's stdin and stdout.
pub struct Pipes {
    pub stdin: DuplexStream,
    pub stdout: DuplexStream,
}

/// The limits that count for each call, in an instance that serves many.
#[derive(Clone, Default)]
pub struct Allowance {
    printed: Arc<AtomicU64>,
    are_files_stale: Arc<AtomicBool>,
}

impl Allowance {
    /// Starts the counts anew, and has the file grants looked up on the disk again.
    pub fn renew(&self) {
        self.printed.store(0, Ordering::Relaxed);
        self.are_files_stale.store(true, Ordering::Relaxed);
    }

    pub(super) fn take_stale_files(&self) -> bool {
        self.are_files_stale.swap(false, Ordering::Relaxed)
    }
}

impl Capabilities {
    /// For the caller and the workspace of `request`.
    pub fn for_command(
        permissions: &Permissions,
        request: &Request,
        call_log: &CallLog,
        allowance: Allowance,
    ) -> (Box<Self>, Pipes) {
        let request = Request::new(request.caller.clone(), request.workspace.clone());
        let read_only = permissions.grants.read_only;
        let mut capabilities = Self::for_request(permissions, request, read_only, call_log);
        let [(stdin, input), (stdout, output)] = [(); 2].map(|()| tokio::io::duplex(PIPE_BYTES));
        capabilities.system.printed = Some(allowance.printed.clone());
        capabilities.command = Some(Box::new(CommandState {
            stdin: AsyncStdinStream::new(input),
            stdout: AsyncStdoutStream::new(PIPE_BYTES, output),
            allowance,
        }));
        (capabilities, Pipes { stdin, stdout })
    }
}
