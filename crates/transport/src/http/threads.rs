//! A thread for each processor, with a runtime of its own. In a shared one, connections would wander
//! between threads, and in the executor's, busy plugins would hold them all up.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{io, thread};

use cubby_support::executor;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::CancellationToken;

pub struct Threads {
    pub runtimes: Vec<Handle>,
    stop: CancellationToken,
    /// Nothing is sent: each thread holds a sender until it ends.
    ended: Receiver<()>,
}

impl Threads {
    pub fn start(when_idle: impl Fn() + Clone + Send + Sync + 'static) -> io::Result<Self> {
        let (stop, (running, ended)) = (CancellationToken::new(), mpsc::channel());
        let start = |lane| {
            let runtime = Builder::new_current_thread()
                // A request takes three polls, and newcomers should not break the step of those in hand.
                .event_interval(256)
                .on_thread_park(when_idle.clone())
                .enable_all()
                .build()?;
            let (handle, stop, running) = (runtime.handle().clone(), stop.clone(), running.clone());
            let run = move || {
                executor::enter_lane(lane);
                runtime.block_on(stop.cancelled());
                drop((runtime, running));
            };
            thread::Builder::new()
                .name("cubby-http".into())
                .spawn(run)?;
            Ok(handle)
        };
        let runtimes = (0..executor::processors()).map(start);
        Ok(Self {
            runtimes: runtimes.collect::<io::Result<_>>()?,
            stop,
            ended,
        })
    }

    /// Drops their tasks, and waits for that no longer than `patience`.
    pub fn stop(self, patience: Duration) {
        self.stop.cancel();
        let _ = self.ended.recv_timeout(patience);
    }
}
