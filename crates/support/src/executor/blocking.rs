//! Runs a future that may block, such as a plugin's call on a file system that hangs.
//!
//! Each poll is made on a thread of the blocking pool, so no thread is held while it merely waits.

use std::panic;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

/// So that a future that is only slow meets its own time limit first.
const GRACE: Duration = Duration::from_secs(2);

static UNFINISHED: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// A poll has not returned in time. The future is dropped as soon as it does.
pub struct Blocked;

/// Fails once `limit` has passed and a poll does not return. `until_first_wait` is dropped once
/// `future` has to wait, and does not merely yield.
pub async fn run<T: Send + 'static>(
    future: impl Future<Output = T> + Send + 'static,
    limit: Duration,
    until_first_wait: impl Send,
) -> Result<T, Blocked> {
    let (deadline, woken) = (Instant::now() + limit, Arc::new(Woken(Notify::new())));
    let mut job = Job(Some((Box::pin(future), UNFINISHED.token())));
    let mut until_first_wait = Some(until_first_wait);
    loop {
        let waker = Waker::from(woken.clone());
        let polling = super::handle().spawn_blocking(move || (job.poll(&waker), job));
        let patience = deadline.max(Instant::now()) + GRACE;
        job = match timeout_at(patience, AbortOnDropHandle::new(polling)).await {
            Ok(Ok((Poll::Ready(output), _))) => return Ok(output),
            Ok(Ok((Poll::Pending, job))) => job,
            Ok(Err(error)) => panic::resume_unwind(error.into_panic()),
            Err(_) => return Err(Blocked),
        };
        if woken.0.notified().now_or_never().is_none() {
            until_first_wait.take();
            woken.0.notified().await;
        }
    }
}

/// Before the process exits: lets the futures that were given up be dropped, unless they are stuck.
pub async fn finish() {
    UNFINISHED.close();
    drop(timeout(GRACE, UNFINISHED.wait()).await);
}

type Boxed<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Empty once the future has ended.
struct Job<T: 'static>(Option<(Boxed<T>, TaskTrackerToken)>);

impl<T> Job<T> {
    fn poll(&mut self, waker: &Waker) -> Poll<T> {
        let (future, _) = self.0.as_mut().expect("it is not polled after its end");
        let polled = future.as_mut().poll(&mut Context::from_waker(waker));
        self.0.take_if(|_| polled.is_ready());
        polled
    }
}

impl<T> Drop for Job<T> {
    /// Closing a file can block too.
    fn drop(&mut self) {
        if let Some(unfinished) = self.0.take() {
            super::handle().spawn_blocking(|| drop(unfinished));
        }
    }
}

struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
