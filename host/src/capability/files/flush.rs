//! Waiting for the disk.

use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustix::fs;

use super::fault::{Fault, Result};
use super::sys;

const SMALL_FILE: u64 = 64 << 10;
/// Well within the slice for which any call may hold its thread.
const QUICK: Duration = Duration::from_millis(1);

/// On a fast disk, going to another thread and back adds half to a small file's time. So that is
/// done only for large files, and from a slow flush until the next quick one.
pub async fn flush(file: impl AsFd + Send + 'static) -> Result<()> {
    static WAS_QUICK: AtomicBool = AtomicBool::new(false);

    let is_small = sys::size(&fs::fstat(&file)?) <= SMALL_FILE;
    let flush = move || {
        let started = Instant::now();
        let flushed = fs::fsync(file);
        if is_small {
            WAS_QUICK.store(started.elapsed() < QUICK, Relaxed);
        }
        flushed
    };
    if is_small && WAS_QUICK.load(Relaxed) {
        return Ok(flush()?);
    }
    let flushed = tokio::task::spawn_blocking(flush).await;
    Ok(flushed.map_err(|error| Fault::Trap(error.into()))??)
}
