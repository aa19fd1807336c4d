//! Times cases at their usual size and at a multiple of it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::home::Home;
use crate::lab::Lab;
use crate::pace::{median, millis, repeat};
use crate::table::Table;
use crate::text::grouped;
use crate::wire::{Wire, expect};

/// A label, the usual size, and what sets a home up for a size.
/// The size takes the place of `#` in the label. With no `#`, nothing grows.
pub type Case = (&'static str, usize, fn(Home, usize) -> Result<Trial>);

/// Does the job once, checks the answer, and returns the time of the job alone.
pub type Trial = Box<dyn FnMut() -> Result<Duration>>;

pub fn trial(job: impl FnMut() -> Result<Duration> + 'static) -> Result<Trial> {
    Ok(Box::new(job))
}

/// A request whose result must fit `answer`.
pub fn ask(
    mut wire: impl Wire,
    method: &'static str,
    params: Value,
    answer: Value,
) -> Result<Trial> {
    trial(move || expect(wire.result(method, &params)?, &answer))
}

/// A call whose structured result, or else its text, must fit `answer`.
pub fn call(mut wire: impl Wire, tool: &'static str, input: Value, answer: Value) -> Result<Trial> {
    trial(move || expect(wire.tool(tool, &input)?, &answer))
}

pub fn run(lab: &'static Lab, cases: &[&[Case]]) -> Result<Table> {
    let larger = format!("{} times that, ms", lab.times).leak();
    let columns = ["usual, ms", larger, "ratio"];
    let mut table = Table::plain(columns);
    let homes = [Home::new(lab, "usual")?, Home::new(lab, "larger")?];
    let mut cases = cases.concat();
    cases.retain(|(label, ..)| label.contains(&lab.rows));
    ensure!(!cases.is_empty(), "no row has {:?} in its label", lab.rows);

    for (label, usual, build) in cases {
        let sizes = [usual, usual * lab.times];
        let sizes = &sizes[..if label.contains('#') { 2 } else { 1 }];
        let label = label.replace('#', &grouped(usual));
        let trials = homes.iter().zip(sizes);
        let trials = trials.map(|(home, &size)| build(home.emptied()?, size));
        let times = trials.collect::<Result<_>>().and_then(|it| race(lab, it));
        let mut times = times.with_context(|| label.clone())?;
        if let [usual, larger] = times[..] {
            times.push(larger / usual);
        }
        for (column, figure) in columns.into_iter().zip(times) {
            table.row(&label).record(column, figure);
        }
    }
    Ok(table)
}

/// Each trial's median in ms. They take turns, so that a busy moment costs them alike.
fn race(lab: &Lab, mut trials: Vec<Trial>) -> Result<Vec<f64>> {
    let mut turn = || -> Result<Vec<_>> { trials.iter_mut().map(|trial| trial()).collect() };
    // The first turn warms up, and does not count.
    let count = turn()?.len();
    let mut turns = Vec::new();
    for _ in 0..lab.pace.rounds {
        turns.extend(repeat(lab.pace.slice / 3, &mut turn)?);
    }
    let times = (0..count).map(|index| turns.iter().map(|turn| turn[index]).collect());
    Ok(times.map(median).map(millis).collect())
}
