//! Shares the processors between plugins, and lets the time limit reach a busy one.
//!
//! Compiled code yields when the engine's epoch advances. A thread advances it, since a timer on a
//! busy runtime might never fire, and that thread sleeps for good soon after the last call.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, OnceLock};
use std::task::{Context, Poll, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use cubby_support::executor::{self, Lease};
use tokio::sync::Semaphore;
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(2);
/// The ticks that a call gets before it first yields. One tick may be nearly over.
pub(super) const FIRST_SLICE: u64 = 2;
/// Ticks go on for this long after a call, so that the next in a burst need not wake the thread.
const LINGER_TICKS: u32 = 50;
/// So that a call that is stuck in a file operation holds up no other.
const LONGEST_TURN: Duration = Duration::from_millis(20);

pub(super) struct Scheduler {
    clock: Arc<Clock>,
    ticker: OnceLock<Thread>,
}

/// The right to keep a processor busy for one slice, handed out in order.
#[derive(Clone)]
pub struct Turns(Arc<Semaphore>);

impl Default for Turns {
    /// The runtime has one thread more, which so stays free for calls that mostly wait.
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(executor::processors())))
    }
}

struct Clock {
    engine: Engine,
    ticks: AtomicU64,
    /// How many threads are inside a plugin now.
    running: AtomicU32,
    ran_lately: AtomicBool,
    asleep: AtomicBool,
}

impl Scheduler {
    pub(super) fn new(engine: Engine) -> Self {
        Self {
            clock: Arc::new(Clock {
                engine,
                ticks: 0.into(),
                running: 0.into(),
                ran_lately: false.into(),
                asleep: true.into(),
            }),
            ticker: OnceLock::new(),
        }
    }

    /// Runs `call` to its end. Whenever it has used up a slice, it queues for the next, first
    /// among its plugin's calls and then among plugins, so that many calls gain a plugin nothing.
    pub(super) async fn drive<T>(
        &self,
        plugin: &Turns,
        mut call: Pin<&mut impl Future<Output = T>>,
    ) -> T {
        static AMONG_PLUGINS: LazyLock<Turns> = LazyLock::new(Turns::default);

        let mut turn = None;
        loop {
            let outcome = poll_fn(|context| {
                let before = self.clock.ticks.load(SeqCst);
                let polled = self.poll(call.as_mut(), context);
                turn = None;
                match polled {
                    Poll::Ready(output) => Poll::Ready(Some(output)),
                    Poll::Pending if self.clock.ticks.load(SeqCst) == before => Poll::Pending,
                    Poll::Pending => Poll::Ready(None),
                }
            });
            if let Some(output) = outcome.await {
                return output;
            }
            // Frees the thread that the call began on, and lets a cancellation or timeout through.
            tokio::task::yield_now().await;
            let own = plugin.0.clone().acquire_owned().await;
            let shared = AMONG_PLUGINS.0.clone().acquire_owned().await;
            turn = Some(Lease::new((own, shared), LONGEST_TURN));
        }
    }

    /// Runs `call` only if it ends within its first slice, without waiting.
    pub(super) fn now_or_never<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        match self.poll(pin!(call), &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        }
    }

    fn poll<F: Future>(&self, call: Pin<&mut F>, context: &mut Context<'_>) -> Poll<F::Output> {
        struct Running<'a>(&'a AtomicU32);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, SeqCst);
            }
        }

        let clock = &*self.clock;
        clock.running.fetch_add(1, SeqCst);
        let _running = Running(&clock.running);
        clock.ran_lately.store(true, SeqCst);
        if clock.asleep.load(SeqCst) && clock.asleep.swap(false, SeqCst) {
            self.ticker.get_or_init(|| self.start_ticker()).unpark();
        }
        call.poll(context)
    }

    fn start_ticker(&self) -> Thread {
        let clock = self.clock.clone();
        let ticker = thread::Builder::new()
            .name("cubby-ticker".into())
            .spawn(move || clock.run());
        ticker
            .expect("the system can start threads")
            .thread()
            .clone()
    }
}

impl Clock {
    fn run(&self) -> ! {
        let mut idle_ticks = 0;
        loop {
            thread::sleep(TICK);
            self.ticks.fetch_add(1, SeqCst);
            self.engine.increment_epoch();
            let in_use = self.ran_lately.swap(false, SeqCst) || self.running.load(SeqCst) > 0;
            idle_ticks = if in_use { 0 } else { idle_ticks + 1 };
            if idle_ticks >= LINGER_TICKS {
                // A call that starts now either sees `asleep`, or is seen in `running`.
                self.asleep.store(true, SeqCst);
                if self.running.load(SeqCst) == 0 {
                    thread::park();
                }
                self.asleep.store(false, SeqCst);
            }
        }
    }
}
