//! Calls, errors and latency by tool.

use std::collections::BTreeMap;
use std::iter;

use serde::Serialize;

use super::lines::duration;
use crate::cli::output::{self, Format};
use crate::gate::audit::{Method, Outcome, Record};

#[derive(Default)]
pub struct Summary(BTreeMap<String, Tally>);

#[derive(Default)]
struct Tally {
    calls: u64,
    errors: u64,
    /// Of the calls that ran.
    micros: Vec<u64>,
}

#[derive(Serialize)]
struct Row {
    tool: String,
    calls: u64,
    errors: u64,
    median_micros: Option<u64>,
    p99_micros: Option<u64>,
    max_micros: Option<u64>,
}

impl Summary {
    pub fn add(&mut self, record: Record<'_>) {
        // A call counts in its last round.
        let goes_on = matches!(record.outcome, Outcome::Continued | Outcome::Unapproved);
        let (Method::Tool, Some(tool), false) = (record.method, record.name, goes_on) else {
            return;
        };
        let tally = self.0.entry(tool.into_owned()).or_default();
        tally.calls += 1;
        tally.errors += u64::from(record.outcome.is_failure());
        if !matches!(record.outcome, Outcome::Invalid | Outcome::Limited) {
            tally.micros.push(record.micros);
        }
    }

    pub fn print(self, format: &Format) -> anyhow::Result<()> {
        let rows: Vec<_> = self.0.into_iter().map(Row::new).collect();
        if format.json {
            return output::json(&rows);
        }
        let heading = ["TOOL", "CALLS", "ERRORS", "MEDIAN", "P99", "MAX"].map(String::from);
        let rows = rows.into_iter().map(Row::cells);
        output::print(output::table(iter::once(heading).chain(rows)))
    }
}

impl Row {
    fn new((tool, mut tally): (String, Tally)) -> Self {
        tally.micros.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (tally.micros.len() * percent).div_ceil(100);
            Some(tally.micros[rank.checked_sub(1)?])
        };
        Self {
            tool,
            calls: tally.calls,
            errors: tally.errors,
            median_micros: percentile(50),
            p99_micros: percentile(99),
            max_micros: percentile(100),
        }
    }

    fn cells(self) -> [String; 6] {
        let times = [self.median_micros, self.p99_micros, self.max_micros];
        let [median, p99, max] =
            times.map(|micros| micros.map_or_else(|| "-".to_owned(), duration));
        [
            self.tool,
            self.calls.to_string(),
            self.errors.to_string(),
            median,
            p99,
            max,
        ]
    }
}
