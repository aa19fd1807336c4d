//! What a load balancer, an orchestrator and Prometheus ask of the server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use cubby_config::MetricsReaders;
use cubby_gate::telemetry::METRICS_TYPE;
use cubby_model::Caller;
use cubby_store::{Space, Store};
use http::{HeaderMap, StatusCode};
use tokio::sync::Mutex;

use super::App;
use super::response::{self, Rejection, Response, Result};
use super::router::Context;

/// How long a look at the store holds, so that strangers can't keep it busy with probes.
const STORE_CHECK_TTL: Duration = Duration::from_secs(1);
const STORE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Readiness {
    /// Stays true: a plugin that is replaced must not take every replica away at once.
    has_loaded: AtomicBool,
    /// When the store was last tried, and whether it answered.
    store: Mutex<Option<(Instant, bool)>>,
}

impl Readiness {
    async fn reaches(&self, store: &dyn Store) -> bool {
        let mut last = self.store.lock().await;
        if let Some((at, answered)) = *last
            && at.elapsed() < STORE_CHECK_TTL
        {
            return answered;
        }
        let space = Space {
            owner: "cubby/probe".to_owned(),
            scope: String::new(),
        };
        let read = tokio::time::timeout(STORE_TIMEOUT, store.get(&space, "")).await;
        let fault = match read {
            Ok(read) => read.err().map(|error| error.to_string()),
            Err(_) => Some("the store does not answer".to_owned()),
        };
        if let (Some(fault), None | Some((_, true))) = (&fault, *last) {
            tracing::warn!("cubby is not ready: {fault}");
        }
        *last = Some((Instant::now(), fault.is_none()));
        fault.is_none()
    }
}

/// The scraper's token lies for months in another system, so it is good for nothing else.
pub fn refuse_scraper(caller: &Caller) -> Result<()> {
    if matches!(caller, Caller::Token(name) if **name == *MetricsReaders::SCRAPER) {
        let why = "A token named metrics is for /metrics only. To make another, the server's owner can run: cubby token create NAME";
        return Err(Rejection::new(StatusCode::FORBIDDEN, why));
    }
    Ok(())
}

pub async fn health() -> Response {
    response::uncached("text/plain", "ok\n")
}

/// Anyone may ask, so the answer is one fixed word.
pub async fn readiness(State(app): State<Arc<App>>) -> Response {
    let (gate, readiness) = (app.server.gate(), &app.readiness);
    if !gate.catalog().is_loading() {
        readiness.has_loaded.store(true, Ordering::Relaxed);
    }
    let reason = if app.drain.has_begun() {
        "draining\n"
    } else if !readiness.has_loaded.load(Ordering::Relaxed) {
        "loading\n"
    } else if !readiness.reaches(&**gate.store()).await {
        "store\n"
    } else {
        return health().await;
    };
    let response = response::uncached("text/plain", reason);
    (StatusCode::SERVICE_UNAVAILABLE, response).into_response()
}

/// They show what every caller does, so not every caller may read them.
pub async fn metrics(cx: Context, headers: HeaderMap) -> Result<Response> {
    if let MetricsReaders::Tokens(names) = &cx.config.http.metrics {
        let may_read = match cx.app.auth.admit(&headers, &cx.config).await?.caller {
            Caller::Anonymous => true,
            Caller::Token(name) => names.iter().any(|known| **known == *name),
            _ => false,
        };
        if !may_read {
            let why = "Only the tokens that http.metrics in cubby.toml names may read this. By default that is the one from: cubby token create metrics";
            return Err(Rejection::new(StatusCode::FORBIDDEN, why));
        }
    }
    let text = cx.app.server.gate().metrics_text();
    Ok(response::uncached(METRICS_TYPE, text))
}
