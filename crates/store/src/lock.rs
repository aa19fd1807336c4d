//! A lock, as its holder has it.

use std::future;

use tokio_util::sync::CancellationToken;

use super::{Error, Result};

/// Held until it is dropped, its process dies, or the connection that holds it is lost.
pub struct Lock {
    _held: Box<dyn Send + Sync>,
    /// None where only the end of the process can take the lock away.
    connection_lost: Option<CancellationToken>,
}

impl Lock {
    pub(super) fn new(
        held: impl Send + Sync + 'static,
        connection_lost: Option<CancellationToken>,
    ) -> Self {
        Self {
            _held: Box::new(held),
            connection_lost,
        }
    }

    /// Fails once another may have the lock.
    pub fn check(&self) -> Result<()> {
        match &self.connection_lost {
            Some(lost) if lost.is_cancelled() => Err(Error::Unavailable(
                "a lock was lost with the connection that held it".to_owned(),
            )),
            _ => Ok(()),
        }
    }

    /// Waits until [`Self::check`] fails.
    pub async fn lost(&self) {
        match &self.connection_lost {
            Some(lost) => lost.cancelled().await,
            None => future::pending().await,
        }
    }
}
