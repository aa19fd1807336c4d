//! Where futures run. Waking a thread costs more than a whole quick call, so work starts on the
//! thread that has it, and moves to the runtime only if it has to wait or has run for a while.

pub mod blocking;
mod lease;

use std::panic;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::lease::Lease;

/// Parsing, checking or converting more JSON than this takes more than a time slice.
pub const LONG_JSON: usize = 64 << 10;

/// How long work that may be stuck is waited for.
const GRACE: Duration = Duration::from_secs(2);

/// What [`finish`] waits for.
static UNFINISHED: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);
static EXITING: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// How many calls can keep a processor busy at once.
pub fn processors() -> usize {
    // Capped, as each thread adds to the time that start-up takes.
    static PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |count| count.get().min(32))
    });
    *PROCESSORS
}

/// The runtime for calls that did not end at once.
pub fn handle() -> &'static Handle {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread()
            .worker_threads(processors() + 1)
            .thread_name("cubby-call")
            // More than the most calls and tasks that can be stuck, so that the store still gets one.
            .max_blocking_threads(10_000)
            // A busy plugin takes a whole time slice at each poll: look at timers after every one.
            .event_interval(1)
            .global_queue_interval(2)
            .enable_all()
            .build()
            .expect("the system can start threads")
    });
    RUNTIME.handle()
}

pub enum Started<T> {
    Done(T),
    Running(JoinHandle<T>),
}

/// Runs `future` here until it first has to wait, and from then on in the background.
pub fn start<F>(future: F) -> Started<F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    let mut future = Box::pin(future);
    let runtime = handle();
    let _entered = runtime.enter();
    // No wake-up is lost: a spawned task is polled at once, and so leaves its own waker.
    match future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(output) => Started::Done(output),
        Poll::Pending => Started::Running(runtime.spawn(future)),
    }
}

/// Runs `work`, which may block or take long, on a thread that serves no one else. It starts at
/// once, and runs to its end even if it is not waited for.
pub fn unblock<T, F>(work: F) -> impl Future<Output = T> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let task = UNFINISHED.spawn_blocking_on(work, handle());
    async {
        task.await
            .unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
    }
}

/// Runs `work` on this many bytes of JSON: here, unless that would hold up others.
pub async fn unblock_if_long<T, F>(bytes: usize, work: F) -> T
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    match bytes > LONG_JSON {
        true => unblock(work).await,
        false => work(),
    }
}

/// Runs `work` after `delay`, or sooner if the process is about to exit.
pub fn defer(delay: Duration, work: impl Future<Output = ()> + Send + 'static) {
    let deferred = async move {
        drop(timeout(delay, EXITING.cancelled()).await);
        work.await;
    };
    UNFINISHED.spawn_on(deferred, handle());
}

/// Before the process exits: waits for deferred and blocking work, unless it is stuck.
pub fn finish() {
    EXITING.cancel();
    UNFINISHED.close();
    drop(handle().block_on(async { timeout(GRACE, UNFINISHED.wait()).await }));
}
