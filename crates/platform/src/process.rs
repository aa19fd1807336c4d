//! This process: its program, its user, its limits and its signals.

use std::error::Error;
use std::path::PathBuf;
use std::{env, io};

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit, getuid};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// A path that starts this very version, on Linux even after an update has replaced its file.
pub fn own_program() -> io::Result<PathBuf> {
    cfg_select! {
        target_os = "linux" => Ok("/proc/self/exe".into()),
        _ => env::current_exe(),
    }
}

/// Where this program was started from, though an update may have replaced that file since.
pub fn installed_program() -> io::Result<PathBuf> {
    let program = env::current_exe()?;
    // How Linux names a running program whose file is gone.
    let program = program.to_string_lossy();
    Ok(program.trim_end_matches(" (deleted)").into())
}

pub fn user_id() -> u32 {
    getuid().as_raw()
}

/// In bytes, as `ulimit -v` sets it.
pub fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Whether the system refused a mapping or an allocation. wasmtime passes on its error unwrapped.
pub fn is_out_of_memory(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref() == Some(&Errno::NOMEM)
        || error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::OutOfMemory)
}

/// The signals that ask a process to stop.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub fn handle() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}
