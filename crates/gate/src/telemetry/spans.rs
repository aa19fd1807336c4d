//! A round as a span, by OpenTelemetry's semantic conventions for MCP.

use std::collections::HashMap;
use std::time::SystemTime;

use cubby_model::{Caller, Request};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanBuilder, SpanKind, Status, TraceId};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracer;
use serde::Deserialize;

use super::Ending;
use crate::audit::{Method, Outcome};

/// What W3C Trace Context has everyone pass on. More would wait in memory with each span.
const MAX_STATE_BYTES: usize = 512;

pub(super) fn record(tracer: &SdkTracer, ending: &Ending<'_>) -> TraceId {
    let method = match ending.method {
        Method::Tool | Method::Approval => "tools/call",
        Method::Prompt => "prompts/get",
        Method::Resource => "resources/read",
        Method::List => "resources/list",
        Method::Completion => "completion/complete",
    };
    let name = match ending.name {
        Some(name) => format!("{method} {name}"),
        None => method.to_owned(),
    };
    let now = SystemTime::now();
    let mut span = SpanBuilder::from_name(name)
        .with_kind(SpanKind::Server)
        .with_start_time(now - ending.took)
        .start_with_context(tracer, &parent(ending.request));
    if span.is_recording() {
        span.set_attribute(KeyValue::new("mcp.method.name", method));
        describe(&mut span, ending);
    }
    span.end_with_timestamp(now);
    span.span_context().trace_id()
}

fn describe(span: &mut impl Span, ending: &Ending<'_>) {
    let transport = match ending.request.caller {
        Caller::Local => "pipe",
        _ => "tcp",
    };
    span.set_attributes([
        KeyValue::new("network.transport", transport),
        KeyValue::new("cubby.request.id", ending.request.id.to_string()),
        KeyValue::new("cubby.plugin", ending.plugin.to_string()),
        KeyValue::new("cubby.outcome", ending.outcome.name()),
        KeyValue::new("cubby.cached", ending.is_cached),
    ]);
    match (ending.method, ending.name.map(str::to_owned)) {
        (Method::Tool, Some(name)) => span.set_attributes([
            KeyValue::new("gen_ai.operation.name", "execute_tool"),
            KeyValue::new("gen_ai.tool.name", name),
        ]),
        (Method::Prompt, Some(name)) => {
            span.set_attribute(KeyValue::new("gen_ai.prompt.name", name));
        }
        _ => {}
    }
    let error = match (ending.method, ending.outcome) {
        (_, outcome) if !outcome.is_failure() => return,
        (Method::Tool, _) => "tool_error",
        // The conventions don't hold invalid parameters against a server.
        (_, Outcome::Invalid) => return,
        (_, outcome) => outcome.name(),
    };
    span.set_attribute(KeyValue::new("error.type", error));
    span.set_status(Status::error(""));
}

/// The span that the request's `_meta` names. One that is malformed is as good as none.
fn parent(request: &Request) -> Context {
    #[derive(Deserialize)]
    struct Meta {
        traceparent: String,
        tracestate: Option<String>,
    }
    let meta = request.meta.as_ref();
    let Some(meta) = meta.and_then(|meta| serde_json::from_str::<Meta>(meta.get()).ok()) else {
        return Context::new();
    };
    let mut carrier = HashMap::from([("traceparent".to_owned(), meta.traceparent)]);
    let state = meta.tracestate.filter(|it| it.len() <= MAX_STATE_BYTES);
    carrier.extend(state.map(|state| ("tracestate".to_owned(), state)));
    TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier)
}
