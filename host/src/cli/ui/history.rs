//! What the audit log says, kept up to date by reading only its new lines.

use std::time::{Duration, Instant};

use anyhow::Context;
use cubby_config::Home;
use cubby_gate::audit::{FORMAT, Log, Reader, Record};
use jiff::Timestamp;
use serde::Serialize;

use super::refusals::{Refusals, Refused};
use super::timeline::{Chart, Range, Timeline};

/// How long one look reads. A large log takes several, and the page fills in meanwhile.
const SLICE: Duration = Duration::from_millis(200);

pub struct History {
    reader: Reader,
    /// In the order of [`Range::ALL`].
    timelines: [Timeline; Range::ALL.len()],
    refusals: Refusals,
    skipped: u64,
}

#[derive(Serialize)]
pub struct Activity<'a> {
    /// Whether more of the log is still to be read.
    is_behind: bool,
    /// Lines that are damaged, or from a newer cubby.
    skipped: u64,
    #[serde(flatten)]
    chart: Chart<'a>,
    refusals: Vec<&'a Refused>,
}

impl History {
    pub fn new(home: &Home) -> Self {
        Self {
            reader: Reader::new(Log::calls(home)),
            timelines: Range::ALL.map(Timeline::new),
            refusals: Refusals::default(),
            skipped: 0,
        }
    }

    pub fn look(
        &mut self,
        range: Range,
        tool: Option<&str>,
        now: Timestamp,
    ) -> anyhow::Result<Activity<'_>> {
        for timeline in &mut self.timelines {
            timeline.advance(now);
        }
        let is_behind = self.read().context("can't read the audit log")?;
        Ok(Activity {
            is_behind,
            skipped: self.skipped,
            chart: self.timelines[range as usize].chart(tool),
            refusals: self.refusals.latest_first(),
        })
    }

    /// Gives whether its time ran out before the log did.
    fn read(&mut self) -> std::io::Result<bool> {
        let deadline = Instant::now() + SLICE;
        while let Some(line) = self.reader.next_line()? {
            match serde_json::from_slice::<Record<'_>>(&line) {
                Ok(record) if record.format == FORMAT => {
                    self.refusals.add(&record);
                    for timeline in &mut self.timelines {
                        timeline.add(&record);
                    }
                }
                _ => self.skipped += 1,
            }
            if Instant::now() > deadline {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
