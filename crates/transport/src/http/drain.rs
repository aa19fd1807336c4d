//! Stopping without losing a call.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cubby_platform::process::Signals;
use cubby_protocol::{Incoming, RpcError};
use http::header::{CONNECTION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use tokio::time::{sleep, timeout};

use super::App;
use super::response::{Rejection, Result};

/// How long work that was stopped has to say so, to its client and in the store.
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Drain {
    has_begun: AtomicBool,
    refuses_work: AtomicBool,
}

impl Drain {
    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    /// Has a client that keeps its connection make another, which will reach another replica.
    pub fn close_connection(&self, response: &mut HeaderMap) {
        if self.has_begun() {
            response.insert(CONNECTION, HeaderValue::from_static("close"));
        }
    }

    /// To the last it lets in what running work may need: answers, cancellations and polls.
    pub fn admit(&self, incoming: &Incoming) -> Result<()> {
        if !self.refuses_work.load(Ordering::Relaxed) {
            return Ok(());
        }
        if incoming
            .requests()
            .all(|it| it.method.starts_with("tasks/"))
        {
            return Ok(());
        }
        let why = RpcError::internal("The server is stopping, so this did not run. Try again.");
        Err(Rejection::with_error(StatusCode::SERVICE_UNAVAILABLE, &why).header(RETRY_AFTER, "1"))
    }
}

impl App {
    /// Drives `serving`, which is to end once the server has drained.
    pub(super) async fn run_until_signal(&self, serving: impl Future, mut signals: Signals) {
        let mut serving = pin!(serving);
        tokio::select! {
            _ = &mut serving => return,
            () = signals.next() => {}
        }
        tokio::select! {
            _ = &mut serving => return,
            () = self.drain_until_deadline() => {}
            () = signals.next() => {}
        }
        tracing::warn!("cubby can wait no longer, and stops what is still running");
        self.drain.refuses_work.store(true, Ordering::Relaxed);
        self.server.stop();
        drop(timeout(SHUTDOWN_TIMEOUT, serving).await);
    }

    async fn drain_until_deadline(&self) {
        let settings = self.server.snapshot().config.http.clone();
        self.drain.has_begun.store(true, Ordering::Relaxed);
        sleep(settings.drain_delay).await;
        self.drain.refuses_work.store(true, Ordering::Relaxed);
        self.server.close();
        let explain = async {
            sleep(Duration::from_secs(1)).await;
            tracing::warn!("cubby waits for calls to end. A second signal stops them now");
            std::future::pending::<()>().await;
        };
        drop(timeout(settings.drain_timeout, explain).await);
    }
}
