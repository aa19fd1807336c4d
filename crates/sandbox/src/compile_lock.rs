//! Lets processes that start together compile a file once.
//!
//! It only saves work, so nothing depends on getting it. Its holder shows that it is running, and
//! others don't wait for one that was stopped.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use cubby_platform::disk;
use cubby_support::executor::unblock;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

const HEARTBEAT: Duration = Duration::from_millis(500);
const MAX_SILENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);

/// Held until it is dropped.
pub(super) struct CompileLock {
    _heartbeat: AbortOnDropHandle<()>,
}

impl CompileLock {
    pub(super) async fn take(path: PathBuf) -> Option<Self> {
        let file = Arc::new(unblock(move || disk::open_private(&path)).await.ok()?);
        let beat = |file: &File| file.metadata().and_then(|it| it.modified()).ok();
        let (mut last_beat, mut seen_at) = (beat(&file), Instant::now());
        while let Err(error) = file.try_lock() {
            if !matches!(error, TryLockError::WouldBlock) || seen_at.elapsed() > MAX_SILENCE {
                return None;
            }
            sleep(POLL).await;
            let latest = beat(&file);
            if latest != last_beat {
                (last_beat, seen_at) = (latest, Instant::now());
            }
        }
        let heartbeat = tokio::spawn(async move {
            loop {
                // If this fails, others compile the file too.
                let file = file.clone();
                let _ = unblock(move || file.set_modified(SystemTime::now())).await;
                sleep(HEARTBEAT).await;
            }
        });
        Some(Self {
            _heartbeat: AbortOnDropHandle::new(heartbeat),
        })
    }
}
