//! Calls by time and tool, in memory that does not grow with their number.

use std::collections::BTreeMap;

use cubby_gate::audit::{Figures, Record, Tally};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Further tools of one step are counted together, under a name that no tool can have.
const MAX_TOOLS: usize = 100;
const OTHERS: &str = "(others)";

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Range {
    Minutes,
    Hour,
    Day,
    Week,
}

impl Range {
    pub const ALL: [Self; 4] = [Self::Minutes, Self::Hour, Self::Day, Self::Week];
}

pub struct Timeline {
    step_seconds: i64,
    length: i64,
    /// Steps are numbered from 1970.
    present: i64,
    steps: BTreeMap<i64, BTreeMap<String, Tally>>,
}

#[derive(Serialize)]
pub struct Chart<'a> {
    /// When the first step begins, in seconds since 1970.
    start: i64,
    step_seconds: i64,
    /// Of the chosen tool, as is `total`.
    steps: Vec<Figures>,
    total: Figures,
    tools: BTreeMap<&'a str, Figures>,
}

impl Timeline {
    pub fn new(range: Range) -> Self {
        let (step_seconds, length) = match range {
            Range::Minutes => (5, 60),
            Range::Hour => (60, 60),
            Range::Day => (30 * 60, 48),
            Range::Week => (3 * 60 * 60, 56),
        };
        Self {
            step_seconds,
            length,
            present: 0,
            steps: BTreeMap::new(),
        }
    }

    /// Forgets the steps that have left the range.
    pub fn advance(&mut self, now: Timestamp) {
        self.present = now.as_second() / self.step_seconds;
        self.steps = self.steps.split_off(&self.first());
    }

    pub fn add(&mut self, record: &Record<'_>) {
        let number = record.time.as_second() / self.step_seconds;
        // Records are written while the log is read, so some are from after the present.
        let is_near = (number - self.present).abs() < self.length;
        let Some(tool) = record.counts_for().filter(|_| is_near) else {
            return;
        };
        let step = self.steps.entry(number).or_default();
        let has_room = step.len() < MAX_TOOLS || step.contains_key(tool);
        let name = if has_room { tool } else { OTHERS };
        let tally = step.entry(name.to_owned()).or_default();
        tally.add(record.outcome, two_digits(record.micros));
    }

    pub fn chart(&self, chosen: Option<&str>) -> Chart<'_> {
        let (mut steps, mut total) = (Vec::new(), Tally::default());
        let mut tools = BTreeMap::<_, Tally>::new();
        for number in self.first()..=self.present {
            let mut step = Tally::default();
            for (tool, tally) in self.steps.get(&number).into_iter().flatten() {
                tools.entry(tool.as_str()).or_default().merge(tally);
                if chosen.is_none_or(|chosen| chosen == tool) {
                    step.merge(tally);
                }
            }
            total.merge(&step);
            steps.push(step.figures());
        }
        let tools = tools.iter().map(|(tool, tally)| (*tool, tally.figures()));
        Chart {
            start: self.first() * self.step_seconds,
            step_seconds: self.step_seconds,
            steps,
            total: total.figures(),
            tools: tools.collect(),
        }
    }

    fn first(&self) -> i64 {
        self.present - self.length + 1
    }
}

/// Leaves a tally 90 different times for each power of ten.
fn two_digits(micros: u64) -> u64 {
    let unit = 10_u64.pow(micros.max(10).ilog10() - 1);
    micros.saturating_add(unit / 2) / unit * unit
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubby_gate::audit::{Method, Outcome};

    const NOON: i64 = 1_800_000_000;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(NOON + second).unwrap()
    }

    fn hour_with(calls: impl IntoIterator<Item = (i64, String, u64)>) -> Timeline {
        let mut timeline = Timeline::new(Range::Hour);
        timeline.advance(at(0));
        for (second, tool, micros) in calls {
            timeline.add(&Record {
                time: at(second),
                name: Some(tool.into()),
                micros,
                ..Record::new("", "", "", "", Method::Tool, Outcome::Ok)
            });
        }
        timeline
    }

    #[test]
    fn a_call_lies_in_its_step_until_that_leaves_the_range() {
        let seconds = [-3541, -3540, -1, 0, 59, 60, 1_000_000];
        let mut timeline = hour_with(seconds.map(|second| (second, "a".to_owned(), 1)));
        let chart = timeline.chart(None);
        let calls = [0, 58, 59].map(|step| chart.steps[step].calls);
        assert_eq!((chart.start, calls), (NOON - 3540, [1, 1, 2]));
        assert_eq!(chart.total.calls, 4);
        timeline.advance(at(3600));
        assert_eq!(timeline.chart(None).steps[0].calls, 1);
        assert_eq!(timeline.steps.len(), 1);
    }

    #[test]
    fn tools_past_the_limit_are_counted_together() {
        let timeline = hour_with((0..300).map(|n| (0, format!("t{}", n % 150), 1)));
        let Chart { tools, total, .. } = timeline.chart(None);
        assert_eq!((tools.len(), total.calls), (MAX_TOOLS + 1, 300));
        assert_eq!((tools["t0"].calls, tools[OTHERS].calls), (2, 100));
    }

    #[test]
    fn times_keep_two_digits() {
        let times = [0, 7, 99, 104, 105, 999, 123_456].map(two_digits);
        assert_eq!(times, [0, 7, 99, 100, 110, 1000, 120_000]);
        assert!(two_digits(u64::MAX) > u64::MAX / 10 * 9);
    }
}
