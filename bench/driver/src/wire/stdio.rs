//! A blocking client on a server's stdin and stdout. It speaks 2025-11-25, which every peer knows.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Probe, Reply, Request, Wire, excerpt};
use crate::process::{Process, Program};
use crate::procfs::Family;

pub struct Client {
    // Dropped before `process`, so that the server sees the end of its input and can exit.
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    process: Process,
    last_id: u64,
    unsent: Vec<u8>,
    line: Vec<u8>,
}

impl Client {
    /// Starts the server and shakes hands.
    pub fn start(program: &Program) -> Result<Self> {
        let initialize = Request::new(
            "initialize",
            &json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {},
                "clientInfo": {"name": "bench", "version": "1"},
            }),
        );
        let (process, input, output) = program.piped()?;
        let output = BufReader::with_capacity(1 << 16, output);
        let mut client = Self {
            input,
            output,
            process,
            last_id: 0,
            unsent: Vec::new(),
            line: Vec::new(),
        };
        client.exchange(&initialize, |reply| reply.outcome().map(drop))?;
        client
            .input
            .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")?;
        Ok(client)
    }

    /// The time since the server was spawned.
    pub fn age(&self) -> Duration {
        self.process.started.elapsed()
    }

    pub fn family(&self) -> Result<Family> {
        Family::of(self.process.pid)
    }

    /// Returns the time of a call, and its text for the caller to check.
    pub fn call(&mut self, request: &Request) -> Result<(Duration, String)> {
        self.exchange(request, |reply| reply.text().map(str::to_owned))
    }

    pub fn round_trip(&mut self, probe: &Probe) -> Result<Duration> {
        Ok(self.exchange(&probe.request, |reply| probe.check(reply))?.0)
    }

    /// Reads up to the next notification with this method.
    pub fn wait_for(&mut self, method: &str) -> Result<()> {
        loop {
            self.receive()?;
            if serde_json::from_slice::<Value>(&self.line)?["method"] == method {
                return Ok(());
            }
        }
    }

    /// Sends all of `probes` at once, and each again when it is answered, until `span` is over.
    /// Returns how many were answered, and in what time.
    pub fn keep_in_flight(
        &mut self,
        probes: &[Probe],
        span: Duration,
    ) -> Result<(usize, Duration)> {
        self.pipeline(probes, span)
            .with_context(|| self.process.blame())
    }

    fn pipeline(&mut self, probes: &[Probe], span: Duration) -> Result<(usize, Duration)> {
        let mut open: HashMap<_, _> = probes
            .iter()
            .map(|probe| (self.queue(&probe.request), probe))
            .collect();
        let mut answered = 0;
        let started = Instant::now();
        while !open.is_empty() {
            // One write for all the replies that one read brought keeps this side cheap.
            if self.output.buffer().is_empty() {
                self.send()?;
            }
            self.receive()?;
            let reply = Reply::parse(&self.line)?;
            let Some(id) = reply.id else { continue };
            let probe = open
                .remove(&id)
                .with_context(|| format!("a stray reply: {}", excerpt(&self.line)))?;
            probe.check(&reply)?;
            answered += 1;
            if started.elapsed() < span {
                open.insert(self.queue(&probe.request), probe);
            }
        }
        Ok((answered, started.elapsed()))
    }

    /// The clock runs from the first byte sent to the last byte read. `read` runs after it stops.
    fn exchange<T>(
        &mut self,
        request: &Request,
        read: impl Fn(&Reply) -> Result<T>,
    ) -> Result<(Duration, T)> {
        let id = self.queue(request);
        let mut exchange = || -> Result<_> {
            let started = Instant::now();
            self.send()?;
            loop {
                self.receive()?;
                let time = started.elapsed();
                let reply = Reply::parse(&self.line)?;
                if let Some(answered) = reply.id {
                    ensure!(answered == id, "a stray reply: {}", excerpt(&self.line));
                    return Ok((time, read(&reply)?));
                }
            }
        };
        exchange().with_context(|| self.process.blame())
    }

    fn queue(&mut self, request: &Request) -> u64 {
        self.last_id += 1;
        request.write(self.last_id, &mut self.unsent);
        self.unsent.push(b'\n');
        self.last_id
    }

    fn send(&mut self) -> Result<()> {
        self.input.write_all(&self.unsent)?;
        self.unsent.clear();
        Ok(())
    }

    fn receive(&mut self) -> Result<()> {
        self.line.clear();
        ensure!(
            self.output.read_until(b'\n', &mut self.line)? > 0,
            "it ended without a reply"
        );
        Ok(())
    }
}

impl Wire for Client {
    fn request(&mut self, method: &str, params: &Value) -> Result<(Duration, Value)> {
        let whole = |reply: &Reply| Ok(serde_json::from_slice(reply.bytes)?);
        self.exchange(&Request::new(method, params), whole)
    }
}
