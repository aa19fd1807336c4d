//! Runs a future that may block, such as a plugin's call on a file system that hangs.
//!
//! Each poll is made on a thread of the blocking pool, so no thread is held while it merely waits.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::{GRACE, unblock};

/// A poll has not returned in time. The future is dropped as soon as it does.
pub struct Blocked;

/// Fails once `limit` has passed and a poll does not return. `on_wait` is called whenever `future`
/// has to wait, and does not merely yield.
pub async fn run<T: Send + 'static>(
    future: impl Future<Output = T> + Send + 'static,
    limit: Duration,
    on_wait: impl Fn(),
) -> Result<T, Blocked> {
    let (deadline, woken) = (Instant::now() + limit, Arc::new(Woken(Notify::new())));
    let mut job = Job(Some(Box::pin(future)));
    loop {
        let waker = Waker::from(woken.clone());
        let polling = unblock(move || (job.poll(&waker), job));
        // With the grace, a future that is only slow meets its own time limit first.
        job = match timeout_at(deadline.max(Instant::now()) + GRACE, polling).await {
            Ok((Poll::Ready(output), _)) => return Ok(output),
            Ok((Poll::Pending, job)) => job,
            Err(_) => return Err(Blocked),
        };
        if woken.0.notified().now_or_never().is_none() {
            on_wait();
            woken.0.notified().await;
        }
    }
}

type Boxed<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Empty once the future has ended.
struct Job<T: 'static>(Option<Boxed<T>>);

impl<T> Job<T> {
    fn poll(&mut self, waker: &Waker) -> Poll<T> {
        let future = self.0.as_mut().expect("it is not polled after its end");
        let polled = future.as_mut().poll(&mut Context::from_waker(waker));
        self.0.take_if(|_| polled.is_ready());
        polled
    }
}

impl<T> Drop for Job<T> {
    /// Closing a file can block too.
    fn drop(&mut self) {
        if let Some(unfinished) = self.0.take() {
            drop(unblock(|| drop(unfinished)));
        }
    }
}

struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
