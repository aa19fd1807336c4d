//! Where futures run. Waking a thread costs more than a whole quick call, so work starts on the
//! thread that has it, and moves to the runtime only if it has to wait or has run for a while.

pub mod blocking;

use std::cell::Cell;
use std::future::poll_fn;
use std::panic;
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::task::coop::unconstrained;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

/// How many calls can keep a processor busy at once.
pub fn processors() -> usize {
    // Capped, as each thread adds to the time that start-up takes.
    static PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |count| count.get().min(32))
    });
    *PROCESSORS
}

/// Threads that start calls at the same time are in different lanes, up to this many. A lane has a
/// sandbox of its own, as two processors that count references in one spend a third of their time
/// passing the counts to and fro.
pub const LANES: usize = 4;

thread_local!(static LANE: Cell<usize> = const { Cell::new(0) });

/// This thread's lane, which is 0 unless it has entered another.
pub fn lane() -> usize {
    LANE.get()
}

pub fn enter_lane(number: usize) {
    LANE.set(number % LANES);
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

/// As [`start`], and waits for the output. Dropping this future cancels the other.
pub async fn run<F>(future: F) -> F::Output
where
    F: Future<Output: Send> + Send + 'static,
{
    match start(future) {
        Started::Done(output) => output,
        Started::Running(task) => AbortOnDropHandle::new(task)
            .await
            .unwrap_or_else(|error| panic::resume_unwind(error.into_panic())),
    }
}

/// None if `future` takes longer than `time`. One that is ready at once costs no timer.
pub async fn within<F: Future>(time: Duration, mut future: Pin<&mut F>) -> Option<F::Output> {
    let (started, mut timer) = (Instant::now(), None);
    poll_fn(|context| {
        if let Poll::Ready(output) = future.as_mut().poll(context) {
            return Poll::Ready(Some(output));
        }
        // Or a future that uses up the task's budget at every poll would never time out.
        let start = || Box::pin(unconstrained(sleep(time.saturating_sub(started.elapsed()))));
        let timer = timer.get_or_insert_with(start);
        timer.as_mut().poll(context).map(|()| None)
    })
    .await
}
