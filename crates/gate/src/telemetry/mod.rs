//! What operators see of each round, beside its audit record: counts, a span and a line in the
//! log. None of them holds an argument, a result or a plugin's own words.

mod exposition;
mod metrics;
mod spans;
mod traces;

use std::time::Duration;

use cubby_catalog::Catalog;
use cubby_model::{PluginName, Request};
use tracing::Level;

pub use self::exposition::CONTENT_TYPE as METRICS_TYPE;
pub use self::metrics::Metrics;
pub use self::traces::Traces;
use super::audit::{Method, Outcome};

/// The default keeps nothing.
#[derive(Default)]
pub struct Telemetry {
    pub metrics: Option<Metrics>,
    pub traces: Option<Traces>,
}

/// A round that has ended.
pub(super) struct Ending<'a> {
    pub request: &'a Request,
    pub plugin: &'a PluginName,
    pub method: Method,
    /// The tool or prompt, as it is served.
    pub name: Option<&'a str>,
    pub outcome: Outcome,
    pub took: Duration,
    pub is_cached: bool,
    pub was_refused: bool,
}

impl Telemetry {
    pub(super) fn is_on(&self) -> bool {
        self.metrics.is_some() || self.traces.is_some() || tracing::enabled!(Level::INFO)
    }

    pub(super) fn observe(&self, ending: &Ending<'_>, catalog: &Catalog) {
        if let Some(metrics) = &self.metrics {
            metrics.count(ending, catalog);
        }
        let traces = self.traces.as_ref();
        let trace = traces.map(|it| spans::record(&it.tracer, ending));
        tracing::info!(
            id = %ending.request.id,
            caller = %ending.request.caller,
            plugin = ending.plugin.as_str(),
            method = ending.method.name(),
            name = ending.name,
            outcome = ending.outcome.name(),
            micros = ending.took.as_micros() as u64,
            trace_id = trace.map(tracing::field::display),
            "call"
        );
    }
}
