//! Counts of calls, for what is served and nothing else: no client or plugin can make them pile up.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ahash::HashMap;
use arc_swap::ArcSwap;
use cubby_catalog::{Catalog, Snapshot};
use cubby_model::PluginName;

use super::Ending;
use crate::audit::{Method, Outcome};

/// The upper bounds of the buckets for durations. The last bucket has none.
pub(super) const BOUNDS_MICROS: [u64; 12] = [
    100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000,
    30_000_000,
];

/// Counting takes no lock and allocates nothing, but for the first call after the catalog changes.
#[derive(Default)]
pub struct Metrics(ArcSwap<Table>);

#[derive(Default)]
pub(super) struct Table {
    /// Of the snapshot that it was made for.
    generation: u64,
    /// For each method, by the name of the tool or prompt, or else of the plugin.
    series: [HashMap<Box<str>, Arc<Series>>; Method::ALL.len()],
}

pub(super) struct Series {
    pub plugin: PluginName,
    pub method: Method,
    pub name: Option<Box<str>>,
    pub counts: Counts,
}

#[derive(Default)]
pub(super) struct Counts {
    pub outcomes: [AtomicU64; Outcome::ALL.len()],
    pub cached: AtomicU64,
    pub refused: AtomicU64,
    pub buckets: [AtomicU64; BOUNDS_MICROS.len() + 1],
    pub micros: AtomicU64,
}

impl Metrics {
    pub(super) fn count(&self, ending: &Ending<'_>, catalog: &Catalog) {
        let count_in = |table: &Table| {
            let series = table.get(ending.plugin, ending.method, ending.name);
            series.map(|series| series.counts.add(ending))
        };
        count_in(&self.0.load()).or_else(|| count_in(&self.table_for(&catalog.snapshot())));
    }

    pub(super) fn table_for(&self, snapshot: &Snapshot) -> Arc<Table> {
        self.0.rcu(|table| {
            if table.generation < snapshot.generation {
                Arc::new(table.renewed(snapshot))
            } else {
                table.clone()
            }
        });
        self.0.load_full()
    }
}

impl Table {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Series>> {
        self.series.iter().flat_map(HashMap::values)
    }

    fn get(&self, plugin: &PluginName, method: Method, name: Option<&str>) -> Option<&Arc<Series>> {
        let series = self.series[method as usize].get(name.unwrap_or(plugin.as_str()));
        series.filter(|series| series.plugin == *plugin)
    }

    /// A series for all that `snapshot` serves. Those that this table has go on counting.
    fn renewed(&self, snapshot: &Snapshot) -> Self {
        let mut table = Self {
            generation: snapshot.generation,
            ..Self::default()
        };
        let mut add = |plugin: &PluginName, method: Method, name: Option<&str>| {
            let series = self.get(plugin, method, name).cloned().unwrap_or_else(|| {
                Arc::new(Series {
                    plugin: plugin.clone(),
                    method,
                    name: name.map(Box::from),
                    counts: Counts::default(),
                })
            });
            table.series[method as usize].insert(name.unwrap_or(plugin.as_str()).into(), series);
        };
        for tool in snapshot.tools() {
            add(&tool.plugin.name, Method::Tool, Some(&tool.name));
        }
        for prompt in snapshot.prompts() {
            add(&prompt.plugin.name, Method::Prompt, Some(&prompt.name));
        }
        for plugin in snapshot.plugins.keys() {
            for method in [Method::Resource, Method::List, Method::Completion] {
                add(plugin, method, None);
            }
        }
        table
    }
}

impl Counts {
    fn add(&self, ending: &Ending<'_>) {
        self.outcomes[ending.outcome as usize].fetch_add(1, Relaxed);
        if ending.is_cached {
            self.cached.fetch_add(1, Relaxed);
        }
        if ending.was_refused {
            self.refused.fetch_add(1, Relaxed);
        }
        if ending.outcome.was_admitted() {
            let micros = ending.took.as_micros() as u64;
            let bucket = BOUNDS_MICROS.partition_point(|bound| *bound < micros);
            self.buckets[bucket].fetch_add(1, Relaxed);
            self.micros.fetch_add(micros, Relaxed);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.outcomes.iter().all(|count| count.load(Relaxed) == 0)
    }
}
