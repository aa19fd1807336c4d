//! How a server ends: it closes, its work drains, and what takes too long is stopped.

use std::time::Duration;

use tokio_util::task::TaskTracker;

use super::{RpcError, Server};

impl Server {
    /// Ends the requests that would otherwise stay open for ever.
    pub fn close(&self) {
        self.closing.cancel();
        self.work.close();
    }

    pub async fn closed(&self) {
        self.closing.cancelled().await;
    }

    /// What [`Self::drained`] waits for. It has every task, and every request that had to wait.
    pub fn work(&self) -> &TaskTracker {
        &self.work
    }

    /// Waits until the server is closed and has no work left.
    pub async fn drained(&self) {
        self.work.wait().await;
    }

    /// Fails every request and task that has not ended.
    pub fn stop(&self) {
        self.close();
        self.gate.stopping().cancel();
    }

    /// Waits for [`Self::stop`], and gives the error to fail with.
    pub(super) async fn stopped(&self) -> RpcError {
        self.gate.stopping().cancelled().await;
        // A call that has changed something ends by itself, and says what.
        tokio::time::sleep(Duration::from_millis(500)).await;
        RpcError::internal(
            "cubby had to stop before this call ended, after http.drain_timeout or at a second signal. \
             It may have done part of its work, and was not run again.",
        )
    }
}
