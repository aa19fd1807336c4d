//! Two periods side by side.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use cubby_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::performance::{self, Dimension, MAX_ROWS, Period, Row, Scope};

#[derive(Serialize, JsonSchema)]
pub struct Comparison {
    current: Period,
    previous: Period,
    total: Change,
    dimensions: Vec<Dimension>,
    /// With the largest change in clicks first.
    rows: Vec<Change>,
    /// How many rows were compared.
    compared: usize,
    /// False if a period has over 25,000 rows. A row that is not among its first is then left out.
    is_complete: bool,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keys: Vec<String>,
    clicks_change: i64,
    impressions_change: i64,
    /// Null where the period had no impressions.
    current: Option<Row>,
    previous: Option<Row>,
}

impl Change {
    fn new(keys: Vec<String>, [current, previous]: [Option<Row>; 2]) -> Self {
        let change = |count: fn(&Row) -> i64| {
            current.as_ref().map_or(0, count) - previous.as_ref().map_or(0, count)
        };
        Self {
            keys,
            clicks_change: change(|row| row.clicks),
            impressions_change: change(|row| row.impressions),
            current,
            previous,
        }
    }
}

pub fn periods(
    scope: &Scope,
    current: Period,
    previous: Period,
    dimensions: Vec<Dimension>,
    row_limit: usize,
) -> Result<Comparison> {
    if dimensions.contains(&Dimension::Date) {
        return Err(Error::invalid(
            "Two periods are not compared by date. For a series of days, use query_performance.",
        ));
    }
    current.refuse_forgotten_days()?;
    previous.refuse_forgotten_days()?;
    // Rows leave out rare queries, so their sum is not the total.
    let mut totals = [None, None];
    let mut pairs = BTreeMap::<_, [Option<Row>; 2]>::new();
    let mut has_all = [true; 2];
    for (side, period) in [&current, &previous].into_iter().enumerate() {
        totals[side] = performance::page(scope, period, Vec::new(), 0, 1)?
            .rows
            .pop();
        if !dimensions.is_empty() {
            let page = performance::page(scope, period, dimensions.clone(), 0, MAX_ROWS)?;
            has_all[side] = page.next_start_row.is_none();
            for mut row in page.rows {
                let pair = pairs.entry(mem::take(&mut row.keys)).or_default();
                pair[side] = Some(row);
            }
        }
    }
    // A row that is missing from a period that was cut short need not be zero there.
    pairs.retain(|_, pair| (0..2).all(|side| pair[side].is_some() || has_all[side]));
    let changes = pairs
        .into_iter()
        .map(|(keys, pair)| Change::new(keys, pair));
    let mut rows: Vec<_> = changes.collect();
    rows.sort_by_key(|row| Reverse((row.clicks_change.abs(), row.impressions_change.abs())));
    let compared = rows.len();
    rows.truncate(row_limit);
    Ok(Comparison {
        current,
        previous,
        total: Change::new(Vec::new(), totals),
        dimensions,
        rows,
        compared,
        is_complete: has_all == [true; 2],
    })
}
