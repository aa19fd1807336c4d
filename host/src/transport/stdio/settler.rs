//! Where the work that follows a reply is done.
//!
//! It is cheapest on the thread that wrote the reply, which has nothing else to do. But a client
//! that sends each request as soon as it has the last reply would wait for it there.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::executor;
use crate::mcp::Server;

/// About as long as settling takes. A client that pauses for longer does not notice it.
const SHORT_PAUSE: Duration = Duration::from_micros(60);

pub struct Settler {
    server: Arc<Server>,
    is_hurried: AtomicBool,
    other_thread: OnceLock<Option<Thread>>,
    /// Whether that thread has a round to do that it has not begun.
    is_due: Arc<AtomicBool>,
}

impl Settler {
    pub fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            is_hurried: AtomicBool::new(false),
            other_thread: OnceLock::new(),
            is_due: Arc::default(),
        }
    }

    /// Takes how long the input was silent, and how many `lines` then came. With several, the
    /// client is at work while they are served, and no processor is free.
    pub fn note(&self, pause: Duration, lines: usize) {
        let is_hurried = pause < SHORT_PAUSE && lines == 1 && executor::processors() > 1;
        self.is_hurried.store(is_hurried, Relaxed);
    }

    pub fn settle(&self) {
        if !(self.is_hurried.load(Relaxed) && self.hand_over()) {
            self.server.gate().settle();
        }
    }

    /// False if the other thread is a round behind, so that audit records never pile up for it.
    fn hand_over(&self) -> bool {
        let other_thread = self.other_thread.get_or_init(|| self.start_thread());
        let free = other_thread
            .as_ref()
            .filter(|_| !self.is_due.swap(true, AcqRel));
        free.map(Thread::unpark).is_some()
    }

    fn start_thread(&self) -> Option<Thread> {
        let (server, is_due) = (self.server.clone(), self.is_due.clone());
        let settle = move || loop {
            while !is_due.swap(false, AcqRel) {
                thread::park();
            }
            server.gate().settle();
        };
        let builder = thread::Builder::new().name("cubby-settler".into());
        Some(builder.spawn(settle).ok()?.thread().clone())
    }
}
