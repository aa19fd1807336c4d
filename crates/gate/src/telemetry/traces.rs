//! Sends spans to a collector over OTLP, as the standard `OTEL_*` variables say.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::ensure;
use cubby_support::web;
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, SpanData, SpanExporter};

pub struct Traces {
    provider: SdkTracerProvider,
    pub(super) tracer: SdkTracer,
}

impl Traces {
    /// None unless the variables ask for traces. Where an endpoint may have been set for the
    /// program that started cubby, `endpoint_suffices` is false and the exporter has to be named.
    pub fn from_env(endpoint_suffices: bool) -> anyhow::Result<Option<Self>> {
        let is_wanted = match variable("OTEL_TRACES_EXPORTER") {
            Some(exporters) => exporters.split(',').any(|name| name.trim() == "otlp"),
            None => endpoint_suffices && otlp_variable("ENDPOINT").is_some(),
        };
        if !is_wanted || variable("OTEL_SDK_DISABLED").as_deref() == Some("true") {
            return Ok(None);
        }
        // The library would ignore any other, and send HTTP to a port that expects gRPC.
        ensure!(
            otlp_variable("PROTOCOL").is_none_or(|protocol| protocol == "http/protobuf"),
            "set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and the endpoint to the collector's port for HTTP"
        );
        web::use_ring();
        let exporter = Reporting {
            exporter: opentelemetry_otlp::SpanExporter::builder().build()?,
            is_failing: AtomicBool::new(false),
        };
        let provider = SdkTracerProvider::builder()
            .with_resource(resource())
            .with_batch_exporter(exporter)
            .build();
        let tracer = provider.tracer("cubby");
        Ok(Some(Self { provider, tracer }))
    }

    /// Sends what is left, for 5 seconds at most.
    pub fn finish(&self) {
        if let Err(error) = self.provider.shutdown() {
            tracing::warn!("the last spans did not reach the collector: {error}");
        }
    }
}

/// In lower case. To OpenTelemetry, an empty variable is not set.
fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok().filter(|value| !value.is_empty());
    value.map(|value| value.to_ascii_lowercase())
}

fn otlp_variable(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn resource() -> Resource {
    let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
    let resource = Resource::builder().with_attribute(version);
    let name = Resource::builder().build().get(&"service.name".into());
    match name {
        Some(name) if !name.as_str().starts_with("unknown_service") => resource.build(),
        _ => resource.with_service_name("cubby").build(),
    }
}

/// Says when spans start to be lost, which the library keeps to itself.
#[derive(Debug)]
struct Reporting {
    exporter: opentelemetry_otlp::SpanExporter,
    is_failing: AtomicBool,
}

impl SpanExporter for Reporting {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let sent = self.exporter.export(batch).await;
        let was_failing = self.is_failing.swap(sent.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (&sent, was_failing) {
            tracing::warn!("spans are lost until the collector takes them again: {error}");
        }
        sent
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}
