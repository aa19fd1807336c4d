//! The metrics as Prometheus reads them. `docs/operation.md` describes each.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::collector::Collector;
pub use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeMetric, MetricEncoder, NoLabelSet, prometheus_text,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::metrics::{BOUNDS_MICROS, Counts, Series};
use crate::Gate;
use crate::audit::Outcome;

impl Gate {
    pub fn metrics_text(&self) -> String {
        let snapshot = self.catalog.snapshot();
        let (running, waiting) = self.admission.census();
        let mut registry = Registry::with_prefix("cubby");
        let version = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
        registry.register("build", "The version of cubby", version);
        for (name, help, value) in [
            ("calls_running", "Calls and tasks that run now", running),
            ("calls_waiting", "Calls that wait for a slot", waiting),
            ("plugins_loaded", "Plugins served", snapshot.plugins.len()),
            (
                "plugins_failed",
                "Files not served",
                snapshot.failures.len(),
            ),
            (
                "config_invalid",
                "1 while cubby.toml has an error",
                snapshot.config_error.is_some().into(),
            ),
        ] {
            registry.register(name, help, ConstGauge::new(value));
        }
        if let Some(metrics) = &self.telemetry.metrics {
            let table = metrics.table_for(&snapshot);
            let used = table.iter().filter(|series| !series.counts.is_empty());
            registry.register_collector(Box::new(Calls(used.cloned().collect())));
        }
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}

struct Calls(Vec<Arc<Series>>);

impl fmt::Debug for Calls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Calls").finish_non_exhaustive()
    }
}

impl Collector for Calls {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        let help = "Rounds of requests that were made of a plugin.";
        let mut family = to.encode_descriptor("calls", help, None, MetricType::Counter)?;
        for series in &self.0 {
            for outcome in Outcome::ALL {
                let labels = (labels(series), [("outcome", outcome.name())]);
                let count = &series.counts.outcomes[outcome as usize];
                counter(count, family.encode_family(&labels)?)?;
            }
        }

        let help = "Calls that the result cache answered.";
        let family = to.encode_descriptor("cache_hits", help, None, MetricType::Counter)?;
        self.each(family, |counts, to| counter(&counts.cached, to))?;

        let help = "Calls in which the plugin was refused something.";
        let family = to.encode_descriptor("refusals", help, None, MetricType::Counter)?;
        self.each(family, |counts, to| counter(&counts.refused, to))?;

        let (name, help) = ("call_duration_seconds", "How long admitted calls took.");
        let family = to.encode_descriptor(name, help, None, MetricType::Histogram)?;
        self.each(family, durations)
    }
}

impl Calls {
    fn each(
        &self,
        mut family: MetricEncoder,
        encode: impl Fn(&Counts, MetricEncoder) -> fmt::Result,
    ) -> fmt::Result {
        let mut all = self.0.iter();
        all.try_for_each(|series| encode(&series.counts, family.encode_family(&labels(series))?))
    }
}

fn labels(series: &Series) -> [(&str, &str); 3] {
    [
        ("plugin", series.plugin.as_str()),
        ("method", series.method.name()),
        ("name", series.name.as_deref().unwrap_or_default()),
    ]
}

fn counter(count: &AtomicU64, to: MetricEncoder) -> fmt::Result {
    ConstCounter::new(count.load(Relaxed)).encode(to)
}

fn durations(counts: &Counts, mut to: MetricEncoder) -> fmt::Result {
    let seconds = |micros: u64| micros as f64 / 1e6;
    let bounds = BOUNDS_MICROS.into_iter().map(seconds);
    let sizes = counts.buckets.iter().map(|count| count.load(Relaxed));
    let buckets: Vec<_> = bounds.chain([f64::INFINITY]).zip(sizes).collect();
    let count = buckets.iter().map(|(_, size)| size).sum();
    let sum = seconds(counts.micros.load(Relaxed));
    to.encode_histogram::<NoLabelSet>(sum, count, &buckets, None)
}
