//! What one call may use up: bytes written, and open handles.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;
use cubby_model::{CallLog, Refusal};

use super::error::{ErrorCode, Result};
use super::policy::CheckedPath;

/// Handles are the whole process's to run out of.
const MAX_HANDLES: usize = 256;

/// What a new file, folder or link counts as, so that empty ones are bounded too.
pub const ENTRY_BYTES: u64 = 512;

pub struct Quota {
    pub call_log: CallLog,
    write_limit: u64,
    written: AtomicU64,
    handles: Arc<()>,
}

/// Counts as one open handle until it is dropped.
pub type Permit = Arc<()>;

impl Quota {
    pub fn new(write_limit: u64, call_log: CallLog) -> Self {
        Self {
            call_log,
            write_limit,
            written: AtomicU64::new(0),
            handles: Arc::new(()),
        }
    }

    pub fn renew(&self) {
        self.written.store(0, Ordering::Relaxed);
    }

    /// Counts `bytes` that are about to be written, unless they would pass the limit.
    pub fn spend(&self, bytes: u64, path: &CheckedPath) -> Result<()> {
        let add = |written: u64| {
            written
                .checked_add(bytes)
                .filter(|sum| *sum <= self.write_limit)
        };
        if self
            .written
            .try_update(Ordering::Relaxed, Ordering::Relaxed, add)
            .is_ok()
        {
            return Ok(());
        }
        self.call_log.refused(Refusal::never(
            format!("write more to {}", path.as_str()),
            format!(
                "A call may write {} in all. The user can raise limits.file_writes in cubby.toml.",
                ByteSize(self.write_limit)
            ),
        ));
        Err(ErrorCode::Quota.into())
    }

    pub fn permit(&self) -> Result<Permit> {
        if Arc::strong_count(&self.handles) > MAX_HANDLES {
            self.call_log.refused(Refusal::never(
                "open another file".to_owned(),
                format!("A call may have {MAX_HANDLES} files and folders open at once."),
            ));
            return Err(ErrorCode::Quota.into());
        }
        Ok(self.handles.clone())
    }

    /// Gives whether this is the call's first change to `path`.
    pub fn changed(&self, path: &CheckedPath) -> bool {
        self.call_log.changed(path.as_str().into())
    }
}
