//! Runs one script of calls against a stand-in and its original in turn.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::RIVAL;
use crate::install;
use crate::pace::{Pace, median, micros, repeat};
use crate::process::Program;
use crate::table::{Table, Target};
use crate::wire::stdio::Client;
use crate::wire::{Request, excerpt};

/// A script that has run this long gets no further round.
const BUDGET: Duration = Duration::from_secs(15);

pub struct Side {
    pub name: &'static str,
    client: Client,
    /// Each tool that was called in this round, with its times.
    times: Vec<(&'static str, Vec<Duration>)>,
}

impl Side {
    pub fn start(name: &'static str, program: &Program) -> Result<Self> {
        Ok(Self {
            name,
            client: Client::start(program)?,
            times: Vec::new(),
        })
    }

    /// Times a call, whose text must be `right`.
    pub fn call(
        &mut self,
        tool: &'static str,
        arguments: Value,
        right: impl FnOnce(&str) -> bool,
    ) -> Result<()> {
        let (time, text) = self
            .client
            .call(&Request::call(tool, arguments))
            .context(tool)?;
        ensure!(
            right(&text),
            "{tool} of {} was wrong: {}",
            self.name,
            excerpt(text.as_bytes())
        );
        match self.times.iter_mut().find(|(name, _)| *name == tool) {
            Some((_, times)) => times.push(time),
            None => self.times.push((tool, vec![time])),
        }
        Ok(())
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.client.family()?.resident_mib()
    }
}

pub struct Race<'a> {
    pub sides: Vec<Side>,
    pub pace: Pace,
    pub table: &'a mut Table,
}

impl Race<'_> {
    /// Adds a row for each tool that `script` calls. It must leave things as it found them.
    pub fn run(&mut self, input: &str, script: impl Fn(&mut Side) -> Result<()>) -> Result<()> {
        let started = Instant::now();
        // Round 0 warms up, and does not count.
        for round in 0..=self.pace.rounds {
            for side in &mut self.sides {
                // Or the first `fsync` would pay for all that the other side left unwritten.
                install::run(&mut Command::new("sync"))?;
                repeat(self.pace.slice / 4, || script(side))
                    .with_context(|| format!("with {input}"))?;
                for (tool, times) in side.times.drain(..).filter(|_| round > 0) {
                    let row = self.table.row(&label(tool, input));
                    row.record(side.name, micros(median(times)));
                    row.aim(&[Target::Times(2.0, RIVAL)]);
                }
            }
            if (1..self.pace.rounds).contains(&round) && started.elapsed() > BUDGET {
                self.table.note(format!(
                    "For lack of time, {input} had {round} of the rounds."
                ));
                break;
            }
        }
        Ok(())
    }

    /// Sets another target than the usual one for a row that `run` added.
    pub fn aim(&mut self, tool: &str, input: &str, target: Target) {
        self.table.row(&label(tool, input)).aim(&[target]);
    }
}

pub fn label(tool: &str, input: &str) -> String {
    format!("`{tool}`, {input}, µs")
}
