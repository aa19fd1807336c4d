//! The metrics in Prometheus's text format. `docs/operation.md` describes each.

use std::fmt::{self, Write};

use strum::VariantArray;

use super::metrics::{BOUNDS_MICROS, Counts, Series};
use crate::Gate;
use crate::audit::Outcome;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

impl Gate {
    pub fn metrics_text(&self) -> String {
        let mut text = String::new();
        self.write_metrics(&mut text)
            .expect("a string takes any text");
        text
    }

    fn write_metrics(&self, out: &mut String) -> fmt::Result {
        let snapshot = self.catalog.snapshot();
        let (running, waiting) = self.admission.census();
        let (loaded, failed) = (snapshot.plugins.len(), snapshot.failures.len());
        let invalid = snapshot.config_error.is_some().into();
        let version = env!("CARGO_PKG_VERSION");
        describe(out, "build_info", "gauge", "The version of cubby")?;
        writeln!(out, r#"cubby_build_info{{version="{version}"}} 1"#)?;
        for (name, help, value) in [
            ("calls_running", "Calls and tasks that run now", running),
            ("calls_waiting", "Calls that wait for a slot", waiting),
            ("plugins_loaded", "Plugins served", loaded),
            ("plugins_failed", "Files not served", failed),
            ("config_invalid", "1 while cubby.toml has an error", invalid),
        ] {
            describe(out, name, "gauge", help)?;
            writeln!(out, "cubby_{name} {value}")?;
        }
        let Some(metrics) = &self.telemetry.metrics else {
            return Ok(());
        };
        let all = metrics.counts(&self.catalog);
        let all = Vec::from_iter(all.iter().map(|(series, counts)| (labels(series), counts)));
        write_calls(out, &all)
    }
}

/// Each of `all` is a series' labels and counts.
fn write_calls(out: &mut String, all: &[(String, &Counts)]) -> fmt::Result {
    let help = "Rounds of requests that were made of a plugin";
    describe(out, "calls_total", "counter", help)?;
    for (labels, counts) in all {
        for (outcome, n) in Outcome::VARIANTS.iter().zip(counts.outcomes) {
            let name = outcome.name();
            writeln!(out, r#"cubby_calls_total{{{labels},outcome="{name}"}} {n}"#)?;
        }
    }
    let help = "Calls that the result cache answered";
    describe(out, "cache_hits_total", "counter", help)?;
    for (labels, Counts { cached, .. }) in all {
        writeln!(out, "cubby_cache_hits_total{{{labels}}} {cached}")?;
    }
    let help = "Calls in which the plugin was refused something";
    describe(out, "refusals_total", "counter", help)?;
    for (labels, Counts { refused, .. }) in all {
        writeln!(out, "cubby_refusals_total{{{labels}}} {refused}")?;
    }
    let name = "call_duration_seconds";
    describe(out, name, "histogram", "How long admitted calls took")?;
    let seconds = |micros: u64| (micros as f64 / 1e6).to_string();
    for (labels, counts) in all {
        let bounds = BOUNDS_MICROS.into_iter().map(seconds);
        let mut n = 0;
        for (bound, bucket) in bounds.chain(["+Inf".into()]).zip(&counts.buckets) {
            n += bucket;
            writeln!(out, r#"cubby_{name}_bucket{{{labels},le="{bound}"}} {n}"#)?;
        }
        let sum = seconds(counts.micros);
        writeln!(out, "cubby_{name}_sum{{{labels}}} {sum}")?;
        writeln!(out, "cubby_{name}_count{{{labels}}} {n}")?;
    }
    Ok(())
}

fn describe(out: &mut String, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(
        out,
        "# HELP cubby_{name} {help}.\n# TYPE cubby_{name} {kind}"
    )
}

fn labels(series: &Series) -> String {
    let (plugin, method) = (&series.plugin, series.method.name());
    let name = series.name.as_deref().unwrap_or_default();
    let name = name
        .replace('\\', r"\\")
        .replace('"', r#"\""#)
        .replace('\n', r"\n");
    format!(r#"plugin="{plugin}",method="{method}",name="{name}""#)
}
