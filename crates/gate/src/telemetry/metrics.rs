//! Counts of calls, for what is served and nothing else: no client or plugin can make them pile up.

use std::collections::BTreeMap;

use cubby_catalog::{Catalog, Snapshot};
use cubby_model::PluginName;
use parking_lot::Mutex;
use smol_str::SmolStr;
use strum::VariantArray;

use super::Ending;
use crate::audit::{Method, Outcome};

/// The upper bounds of the buckets for durations. The last bucket has none.
pub(super) const BOUNDS_MICROS: [u64; 12] = [
    100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000,
    30_000_000,
];

#[derive(Default)]
pub struct Metrics(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// Of the snapshot that serves all of `counts`.
    generation: u64,
    counts: BTreeMap<Series, Counts>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Series {
    pub plugin: PluginName,
    pub method: Method,
    pub name: Option<SmolStr>,
}

#[derive(Clone, Default)]
pub(super) struct Counts {
    pub outcomes: [u64; Outcome::VARIANTS.len()],
    pub cached: u64,
    pub refused: u64,
    pub buckets: [u64; BOUNDS_MICROS.len() + 1],
    pub micros: u64,
}

impl Metrics {
    pub(super) fn count(&self, ending: &Ending<'_>, catalog: &Catalog) {
        let series = Series {
            plugin: ending.plugin.clone(),
            method: ending.method,
            name: ending.name.map(SmolStr::new),
        };
        let (mut table, snapshot) = (self.0.lock(), catalog.snapshot());
        table.prune(&snapshot);
        if series.is_served(&snapshot) {
            table.counts.entry(series).or_default().add(ending);
        }
    }

    pub(super) fn counts(&self, catalog: &Catalog) -> BTreeMap<Series, Counts> {
        let mut table = self.0.lock();
        table.prune(&catalog.snapshot());
        table.counts.clone()
    }
}

impl Table {
    fn prune(&mut self, snapshot: &Snapshot) {
        if self.generation < snapshot.generation {
            self.generation = snapshot.generation;
            self.counts.retain(|series, _| series.is_served(snapshot));
        }
    }
}

impl Series {
    fn is_served(&self, snapshot: &Snapshot) -> bool {
        let owner = match (self.method, &self.name) {
            (Method::Tool, Some(name)) => snapshot.tool(name).ok().map(|it| &it.plugin),
            (Method::Prompt, Some(name)) => snapshot.prompt(name).ok().map(|it| &it.plugin),
            (_, Some(_)) => None,
            (_, None) => snapshot.plugins.get(&self.plugin),
        };
        owner.is_some_and(|owner| owner.name == self.plugin)
    }
}

impl Counts {
    fn add(&mut self, ending: &Ending<'_>) {
        self.outcomes[ending.outcome as usize] += 1;
        self.cached += u64::from(ending.is_cached);
        self.refused += u64::from(ending.was_refused);
        if ending.outcome.was_admitted() {
            let micros = ending.took.as_micros() as u64;
            self.buckets[BOUNDS_MICROS.partition_point(|bound| *bound < micros)] += 1;
            self.micros += micros;
        }
    }
}
