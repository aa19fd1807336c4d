//! Writes lines to a client that may not be reading, in order and without ever waiting for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use cubby_model::Caller;
use cubby_platform::stdio::Pipe;
use cubby_protocol::Outlet;
use cubby_support::memory::Unread;
use parking_lot::{Condvar, Mutex, MutexGuard};

#[derive(Clone)]
pub struct Output(Arc<Shared>);

struct Shared {
    pipe: Pipe,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// What the pipe had no room for, until the writer thread takes it.
    queued: VecDeque<Unread>,
    /// The bytes that are queued or with the writer thread.
    backlog: u64,
    has_writer: bool,
    is_closed: bool,
}

impl Output {
    pub fn new(pipe: Pipe) -> Self {
        Self(Arc::new(Shared {
            pipe,
            state: Mutex::default(),
            changed: Condvar::new(),
        }))
    }

    pub fn write(&self, lines: Vec<u8>) {
        let mut state = self.0.state.lock();
        let mut rest = &lines[..];
        if state.backlog == 0 && !state.is_closed {
            match self.0.pipe.write_without_waiting(rest) {
                Ok(count) => rest = &rest[count..],
                Err(_) => state.is_closed = true,
            }
        }
        if rest.is_empty() || state.is_closed {
            return;
        }
        state
            .queued
            .push_back(Unread::new(&Caller::Local, rest.to_vec()));
        state.backlog += rest.len() as u64;
        if !std::mem::replace(&mut state.has_writer, true) {
            let shared = self.0.clone();
            let writer = thread::Builder::new().name("cubby-stdout".into());
            state.is_closed = writer.spawn(move || shared.write_backlog()).is_err();
        }
        self.0.changed.notify_all();
    }

    pub fn wait_for_backlog_within(&self, bytes: u64) {
        let is_behind = |state: &mut State| state.backlog > bytes && !state.is_closed;
        self.0
            .changed
            .wait_while(&mut self.0.state.lock(), is_behind);
    }
}

impl Shared {
    fn write_backlog(&self) {
        self.pipe.grow();
        let mut state = self.state.lock();
        while !state.is_closed {
            self.changed
                .wait_while(&mut state, |state| state.queued.is_empty());
            let unread = state.queued.pop_front().expect("it is not empty");
            let lines = unread.as_ref();
            state.is_closed =
                MutexGuard::unlocked(&mut state, || self.pipe.write_all(lines)).is_err();
            state.backlog -= lines.len() as u64;
            self.changed.notify_all();
        }
    }
}

impl Outlet for Output {
    fn send(&self, mut message: Vec<u8>) {
        message.push(b'\n');
        self.write(message);
    }

    fn backlog(&self) -> u64 {
        self.0.state.lock().backlog
    }

    fn is_closed(&self) -> bool {
        self.0.state.lock().is_closed
    }
}
