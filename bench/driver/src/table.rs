//! Samples as a Markdown table of medians, with cubby's lead and its targets.

use std::collections::HashMap;
use std::fmt;

use crate::peers::proxies::PROXIES;
use crate::peers::{self, CUBBY};
use crate::text::grouped;

/// Whom cubby is compared with. Of several, the best counts, row by row.
#[derive(Clone, Copy)]
pub enum Rival {
    WasmHost,
    AnyPeer,
    Proxy,
    Named(&'static str),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// cubby is this many times better.
    Times(f64, Rival),
    /// The same, once the time of an `fsync` is taken off cubby's.
    TimesLessFsync(f64, Rival, f64),
    AtMost(f64),
}

pub struct Table {
    /// None if the columns are not servers.
    rival: Option<Rival>,
    columns: Vec<&'static str>,
    rows: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Default)]
pub struct Row {
    label: String,
    higher_is_better: bool,
    targets: Vec<Target>,
    samples: HashMap<&'static str, Vec<f64>>,
}

impl Table {
    pub fn new(rival: Rival, columns: impl IntoIterator<Item = &'static str>) -> Self {
        let rival = Some(rival);
        Self {
            rival,
            ..Self::plain(columns)
        }
    }

    /// A table with no leads or targets.
    pub fn plain(columns: impl IntoIterator<Item = &'static str>) -> Self {
        Self {
            rival: None,
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The row with this label. Rows appear in the order in which they are first named.
    pub fn row(&mut self, label: &str) -> &mut Row {
        let index = self
            .rows
            .iter()
            .position(|row| row.label == label)
            .unwrap_or_else(|| {
                self.rows.push(Row {
                    label: label.to_owned(),
                    ..Row::default()
                });
                self.rows.len() - 1
            });
        &mut self.rows[index]
    }

    pub fn median(&self, label: &str, column: &str) -> Option<f64> {
        self.rows
            .iter()
            .find(|row| row.label == label)?
            .median(column)
    }

    /// Fills the row `label` with one row's medians over another's.
    pub fn quotient(&mut self, label: &str, over: &str, under: &str) -> &mut Row {
        for column in self.columns.clone() {
            if let Some((over, under)) = self.median(over, column).zip(self.median(under, column)) {
                self.row(label).record(column, over / under);
            }
        }
        self.row(label)
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

impl Row {
    pub fn record(&mut self, column: &'static str, sample: f64) {
        self.samples.entry(column).or_default().push(sample);
    }

    pub fn higher_is_better(&mut self) -> &mut Self {
        self.higher_is_better = true;
        self
    }

    pub fn aim(&mut self, targets: &[Target]) {
        self.targets = targets.to_vec();
    }

    fn median(&self, column: &str) -> Option<f64> {
        let mut samples = self.samples.get(column)?.clone();
        samples.sort_by(f64::total_cmp);
        Some(samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2]))
    }

    /// How many times better cubby is than `rival`, with `allowance` taken off its own figure.
    fn lead(&self, rival: Rival, allowance: f64) -> Option<f64> {
        let own = self.median(CUBBY)? - allowance;
        let columns = self.samples.keys().filter(|column| rival.includes(column));
        // A count can be zero, and an allowance can be more than the time it is taken off.
        let ratio = |over: f64, under: f64| match (over > 0.0, under > 0.0) {
            (_, true) => over / under,
            (true, false) => f64::INFINITY,
            (false, false) => 1.0,
        };
        columns
            .filter_map(|column| self.median(column))
            .map(|other| {
                if self.higher_is_better {
                    ratio(own, other)
                } else {
                    ratio(other, own)
                }
            })
            .min_by(f64::total_cmp)
    }

    fn verdict(&self, target: Target) -> String {
        let compare = |factor, rival, allowance| {
            let lead = self.lead(rival, allowance);
            lead.map(|lead| (lead >= factor, format!(" ({})", times(lead))))
        };
        let (goal, outcome) = match target {
            Target::Times(factor, rival) => {
                (format!("{factor}× {rival}"), compare(factor, rival, 0.0))
            }
            Target::TimesLessFsync(factor, rival, fsync) => (
                format!("{factor}× {rival}, less one fsync"),
                compare(factor, rival, fsync),
            ),
            Target::AtMost(limit) => (
                format!("at most {limit}"),
                self.median(CUBBY).map(|own| (own <= limit, String::new())),
            ),
        };
        match outcome {
            Some((true, detail)) => format!("{goal}: met{detail}"),
            Some((false, detail)) => format!("{goal}: **missed**{detail}"),
            None => format!("{goal}: not run"),
        }
    }
}

impl Rival {
    fn includes(self, column: &str) -> bool {
        let mut peers = peers::PEERS.iter().filter(|peer| peer.name == column);
        match self {
            Self::WasmHost => peers.any(|peer| peer.kind == peers::Kind::WasmHost),
            Self::AnyPeer => peers.any(|peer| peer.kind != peers::Kind::Reference),
            Self::Proxy => column != CUBBY && PROXIES.iter().any(|(name, _)| *name == column),
            Self::Named(name) => column == name,
        }
    }
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WasmHost => "best Wasm host",
            Self::AnyPeer => "best peer",
            Self::Proxy => "best proxy",
            Self::Named(name) => name,
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: String = self
            .columns
            .iter()
            .map(|name| format!(" {name} |"))
            .collect();
        let rule = "--:|".repeat(self.columns.len());
        match self.rival {
            Some(rival) => writeln!(
                f,
                "| |{names} cubby against {rival} | target |\n|---|{rule}--:|---|"
            )?,
            None => writeln!(f, "| |{names}\n|---|{rule}")?,
        }
        for row in self.rows.iter().filter(|row| !row.samples.is_empty()) {
            write!(f, "| {} |", row.label)?;
            for column in &self.columns {
                write!(
                    f,
                    " {} |",
                    row.median(column).map(figure).unwrap_or_default()
                )?;
            }
            let Some(rival) = self.rival else {
                writeln!(f)?;
                continue;
            };
            let lead = row.lead(rival, 0.0).map(times).unwrap_or_default();
            let verdicts: Vec<_> = row
                .targets
                .iter()
                .map(|&target| row.verdict(target))
                .collect();
            writeln!(f, " {lead} | {} |", verdicts.join("; "))?;
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "\n{note}"))
    }
}

/// Three digits, or all that stand before the point.
fn figure(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => grouped(value.round() as usize),
    }
}

fn times(ratio: f64) -> String {
    if ratio.is_finite() {
        format!("{}×", figure(ratio))
    } else {
        "∞".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(medians: &[(&'static str, f64)]) -> Row {
        let samples = medians
            .iter()
            .map(|&(column, median)| (column, vec![1e9, median, -1e9]));
        Row {
            samples: samples.collect(),
            ..Row::default()
        }
    }

    #[test]
    fn the_best_rival_counts_and_the_floor_is_none() {
        let mut row = row(&[
            ("floor", 1.0),
            (CUBBY, 10.0),
            ("rmcp", 8.0),
            ("act", 40.0),
            ("hyper-mcp", 25.0),
        ]);
        assert_eq!(
            row.verdict(Target::Times(2.0, Rival::WasmHost)),
            "2× best Wasm host: met (2.50×)"
        );
        assert_eq!(
            row.verdict(Target::Times(1.0, Rival::AnyPeer)),
            "1× best peer: **missed** (0.80×)"
        );
        assert_eq!(
            row.higher_is_better().lead(Rival::WasmHost, 0.0),
            Some(0.25)
        );
    }

    #[test]
    fn a_target_is_not_met_without_its_rival() {
        let row = row(&[(CUBBY, 10.0), ("rmcp", 80.0)]);
        assert_eq!(
            row.verdict(Target::Times(2.0, Rival::WasmHost)),
            "2× best Wasm host: not run"
        );
    }

    #[test]
    fn a_figure_of_zero_has_a_lead() {
        let lead = |own, other| row(&[(CUBBY, own), ("act", other)]).lead(Rival::WasmHost, 0.0);
        assert_eq!(lead(0.0, 5.0), Some(f64::INFINITY));
        assert_eq!(lead(5.0, 0.0), Some(0.0));
        assert_eq!(lead(0.0, 0.0), Some(1.0));
    }
}
