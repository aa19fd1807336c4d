//! MCP on stdin and stdout.
//!
//! The calling thread reads, serves and writes. A call that ends at once waits for no other
//! thread, since waking one costs more than the call.

pub mod lines;
mod output;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cubby_model::Caller;
use cubby_platform::stdio::Pipe;
use cubby_protocol::{
    Handled, Incoming, Message, Outlet, Peer, Pending, Reply, Revision, RpcError, Server, Session,
};
use cubby_support::executor;
use tokio_util::task::TaskTracker;

use self::lines::{Line, Lines};
use self::output::Output;

/// Serves until the input ends and all that was read is answered, or until the output is closed.
pub fn serve(server: &Arc<Server>) -> io::Result<()> {
    let output = Output::new(Pipe::stdout()?);
    let session = Arc::new(Session::default());
    let connection = Connection {
        server,
        peer: Peer {
            caller: Caller::Local,
            session: Some(session.clone()),
            presumed: Revision::V2025_11_25,
            outlet: Arc::new(output.clone()),
        },
        session: &session,
        output: &output,
        running: TaskTracker::new(),
    };
    let read = connection.read(Lines::new(Pipe::stdin()?));

    server.close();
    if output.is_closed() {
        session.end();
    } else {
        session.hang_up();
    }
    connection.running.close();
    executor::handle().block_on(connection.running.wait());
    output.wait_for_backlog_within(0);
    read
}

struct Connection<'a> {
    server: &'a Arc<Server>,
    peer: Peer,
    session: &'a Session,
    output: &'a Output,
    running: TaskTracker,
}

impl Connection<'_> {
    fn read(&self, mut lines: Lines<Pipe>) -> io::Result<()> {
        let mut is_announcing = false;
        loop {
            let has_more = lines.fill()?;
            self.serve_arrivals(&mut lines);
            if !is_announcing && self.session.revision().is_some() {
                is_announcing = true;
                executor::handle().spawn(self.peer.clone().announce_changes(self.server.clone()));
            }
            if !has_more || self.output.is_closed() {
                return Ok(());
            }
        }
    }

    fn serve_arrivals(&self, lines: &mut Lines<Pipe>) {
        let snapshot = self.server.snapshot();
        let limits = &snapshot.config.limits;
        let result_size = limits.result_size;
        let mut batch = Batch::default();
        while let Some(line) = lines.next(limits.message_size) {
            let message = match line {
                Line::Whole(line) => Incoming::parse(line, limits),
                Line::TooLong => {
                    let error = RpcError::too_large(limits.message_size);
                    Incoming::One(Message::Invalid(Reply::error(None, &error)))
                }
            };
            if batch.is_due() {
                self.flush(&mut batch, result_size);
            }
            match self.server.receive(message, &self.peer) {
                Handled::Done(None) => {}
                Handled::Done(Some(reply)) => batch.push(reply),
                Handled::Running(pending) => self.reply_later(pending),
            }
        }
        self.flush(&mut batch, result_size);
    }

    /// Takes no more requests from a client that has twice the largest result waiting for it.
    fn flush(&self, batch: &mut Batch, result_size: u64) {
        let lines = std::mem::take(batch).lines;
        if !lines.is_empty() {
            self.output.write(lines);
        }
        self.output
            .wait_for_backlog_within(result_size.saturating_mul(2));
    }

    fn reply_later(&self, pending: Pending) {
        let output = self.output.clone();
        let deliver = async move {
            if let Some(reply) = pending.await {
                output.send(reply.json);
            }
        };
        self.running.spawn_on(deliver, executor::handle());
    }
}

/// Replies that go out in one write.
#[derive(Default)]
struct Batch {
    lines: Vec<u8>,
    /// When a reply first had to wait for another request.
    held_since: Option<Instant>,
}

impl Batch {
    const MAX_BYTES: usize = 64 << 10;
    const MAX_DELAY: Duration = Duration::from_millis(1);

    fn push(&mut self, reply: Reply) {
        if self.lines.is_empty() {
            self.lines = reply.json;
        } else {
            self.lines.extend_from_slice(&reply.json);
        }
        self.lines.push(b'\n');
    }

    fn is_due(&mut self) -> bool {
        if self.lines.is_empty() {
            return false;
        }
        let now = Instant::now();
        self.lines.len() >= Self::MAX_BYTES
            || now - *self.held_since.get_or_insert(now) >= Self::MAX_DELAY
    }
}
