//! Calls, errors and latency, added up.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Method, Outcome, Record};

#[derive(Default)]
pub struct Tally {
    calls: u64,
    errors: u64,
    /// How many of the calls that ran took each time.
    micros: BTreeMap<u64, u64>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Figures {
    pub calls: u64,
    pub errors: u64,
    pub median_micros: Option<u64>,
    pub p99_micros: Option<u64>,
    pub max_micros: Option<u64>,
}

impl Record<'_> {
    /// The tool whose call ended with this round. A call counts in its last round only.
    pub fn counts_for(&self) -> Option<&str> {
        let goes_on = matches!(self.outcome, Outcome::Continued | Outcome::Unapproved);
        let counts = self.method == Method::Tool && !goes_on;
        self.name.as_deref().filter(|_| counts)
    }
}

impl Tally {
    pub fn add(&mut self, outcome: Outcome, micros: u64) {
        self.calls += 1;
        self.errors += u64::from(outcome.is_failure());
        if outcome.was_admitted() {
            *self.micros.entry(micros).or_default() += 1;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.calls += other.calls;
        self.errors += other.errors;
        for (micros, count) in &other.micros {
            *self.micros.entry(*micros).or_default() += count;
        }
    }

    pub fn figures(&self) -> Figures {
        Figures {
            calls: self.calls,
            errors: self.errors,
            median_micros: self.percentile(50),
            p99_micros: self.percentile(99),
            max_micros: self.percentile(100),
        }
    }

    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (self.micros.values().sum::<u64>() * percent).div_ceil(100);
        let mut passed = 0;
        self.micros.iter().find_map(|(micros, count)| {
            passed += count;
            (passed >= rank).then_some(*micros)
        })
    }
}
