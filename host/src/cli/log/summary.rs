//! Calls, errors and latency by tool.

use std::collections::BTreeMap;

use cubby_gate::audit::{Figures, Record, Tally};
use serde::Serialize;

use super::lines::duration;
use crate::cli::output::{self, Format};

#[derive(Default)]
pub struct Summary(BTreeMap<String, Tally>);

#[derive(Serialize)]
struct Row {
    tool: String,
    #[serde(flatten)]
    figures: Figures,
}

impl Summary {
    pub fn add(&mut self, record: Record<'_>) {
        if let Some(tool) = record.counts_for() {
            let tally = self.0.entry(tool.to_owned()).or_default();
            tally.add(record.outcome, record.micros);
        }
    }

    pub fn print(self, format: &Format) -> anyhow::Result<()> {
        let rows: Vec<_> = self.0.into_iter().map(Row::new).collect();
        if format.json {
            return output::json(&rows);
        }
        let heading = ["TOOL", "CALLS", "ERRORS", "MEDIAN", "P99", "MAX"];
        let rows = rows.into_iter().map(Row::cells);
        output::print(output::headed_table(heading, rows))
    }
}

impl Row {
    fn new((tool, tally): (String, Tally)) -> Self {
        let figures = tally.figures();
        Self { tool, figures }
    }

    fn cells(self) -> [String; 6] {
        let Self { tool, figures } = self;
        let time = |micros: Option<u64>| micros.map_or_else(|| "-".to_owned(), duration);
        let [median, p99] = [figures.median_micros, figures.p99_micros].map(time);
        let [calls, errors] = [figures.calls, figures.errors].map(|count| count.to_string());
        [tool, calls, errors, median, p99, time(figures.max_micros)]
    }
}
