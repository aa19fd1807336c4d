//! What a load balancer, an orchestrator and Prometheus ask of the server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cubby_config::{Config, MetricsReaders};
use cubby_gate::telemetry::METRICS_TYPE;
use cubby_model::Caller;
use cubby_store::{Space, Store};
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};
use tokio::sync::Mutex;

use super::App;
use super::response::{self, Refusal, Response, Result};

pub const METRICS_PATH: &str = "/metrics";

/// How long a look at the store holds, so that strangers can't keep it busy with probes.
const STORE_TRUSTED_FOR: Duration = Duration::from_secs(1);
const STORE_PATIENCE: Duration = Duration::from_secs(2);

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
            && at.elapsed() < STORE_TRUSTED_FOR
        {
            return answered;
        }
        let space = Space {
            owner: "cubby/probe".to_owned(),
            scope: String::new(),
        };
        let read = tokio::time::timeout(STORE_PATIENCE, store.get(&space, "")).await;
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

/// A probe is answered whatever its `Host` and with no token, so its answer is one fixed word.
pub fn is_probe(head: &Parts) -> bool {
    matches!(head.method, Method::GET | Method::HEAD)
        && matches!(head.uri.path(), "/healthz" | "/readyz")
}

/// The scraper's token lies for months in another system, so it is good for nothing else.
pub fn refuse_scraper(caller: &Caller) -> Result<()> {
    if matches!(caller, Caller::Token(name) if **name == *MetricsReaders::SCRAPER) {
        let why = "A token named metrics is for /metrics only. To make another, the server's owner can run: cubby token create NAME";
        return Err(Refusal::new(StatusCode::FORBIDDEN, why));
    }
    Ok(())
}

impl App {
    pub(super) async fn probe(&self, head: &Parts) -> Response {
        let obstacle = match head.uri.path() {
            "/readyz" => self.obstacle().await,
            _ => None,
        };
        let word = obstacle.unwrap_or("ok");
        let mut response = response::uncached("text/plain", format!("{word}\n"));
        if obstacle.is_some() {
            *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        }
        response
    }

    async fn obstacle(&self) -> Option<&'static str> {
        let (gate, readiness) = (self.server.gate(), &self.readiness);
        if !gate.catalog().is_loading() {
            readiness.has_loaded.store(true, Ordering::Relaxed);
        }
        if self.drain.has_begun() {
            Some("draining")
        } else if !readiness.has_loaded.load(Ordering::Relaxed) {
            Some("loading")
        } else if !readiness.reaches(&**gate.store()).await {
            Some("store")
        } else {
            None
        }
    }

    /// They show what every caller does, so not every caller may read them.
    pub(super) async fn metrics(&self, headers: &HeaderMap, config: &Config) -> Result<Response> {
        if let MetricsReaders::Tokens(names) = &config.http.operation.metrics {
            let may_read = match self.auth.admit(headers, config).await?.caller {
                Caller::Anonymous => true,
                Caller::Token(name) => names.iter().any(|known| **known == *name),
                _ => false,
            };
            if !may_read {
                let why = "Only the tokens that http.metrics in cubby.toml names may read this. By default that is the one from: cubby token create metrics";
                return Err(Refusal::new(StatusCode::FORBIDDEN, why));
            }
        }
        let text = self.server.gate().metrics_text();
        Ok(response::uncached(METRICS_TYPE, text))
    }
}
