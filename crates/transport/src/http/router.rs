//! The server's paths, and what is done for every request before and after its handler.

use std::mem;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::routing::{any, get};
use axum::{Extension, Router};
use cubby_config::Config;
use http::StatusCode;
use parking_lot::Mutex;
use tower::{Layer, ServiceExt};

use super::oauth::METADATA_PATH;
use super::response::{Rejection, Response, Result};
use super::{App, PATH, accounts, approvers, body, endpoint, origin, probes};

pub struct RequestContext {
    pub app: Arc<App>,
    pub config: Arc<Config>,
    /// Kept here, so that a body which no handler takes can be discarded afterwards.
    body: Mutex<Body>,
}

pub type Context = Extension<Arc<RequestContext>>;

impl RequestContext {
    pub fn take_body(&self) -> Body {
        mem::take(&mut self.body.lock())
    }
}

pub fn new(app: Arc<App>) -> Router {
    Router::new()
        .route(PATH, any(endpoint::serve))
        .route(endpoint::SSE_PATH, any(endpoint::serve))
        .route("/metrics", get(probes::metrics).fallback(not_found))
        .route(METADATA_PATH, any(metadata))
        .route(&format!("{METADATA_PATH}{PATH}"), any(metadata))
        .nest(cubby_accounts::PAGE, accounts::router())
        .nest(approvers::PATH, approvers::router())
        .fallback(not_found)
        .layer(from_fn_with_state(app.clone(), middleware))
        // Probes are answered whatever their `Host`, so they come after the layer.
        .route("/healthz", get(probes::health).fallback(not_found))
        .route("/readyz", get(probes::readiness).fallback(not_found))
        .with_state(app)
}

async fn middleware(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let config = app.server.snapshot().config.clone();
    let is_cross_origin = origin::check(request.headers(), &config.http)?;
    let body = Mutex::new(mem::take(request.body_mut()));
    let context = Arc::new(RequestContext { app, config, body });
    request.extensions_mut().insert(context.clone());
    let Ok(mut response) = match is_cross_origin {
        true => origin::cors().layer(next).oneshot(request).await,
        false => next.oneshot(request).await,
    };
    body::discard(context.take_body(), response.headers_mut()).await;
    context.app.drain.close_connection(response.headers_mut());
    Ok(response)
}

async fn metadata(cx: Context) -> Result<Response> {
    match cx.app.auth.resource(&cx.config) {
        Some(resource) => Ok(resource.metadata()),
        None => Err(not_found().await),
    }
}

async fn not_found() -> Rejection {
    Rejection::new(StatusCode::NOT_FOUND, format!("MCP is served at {PATH}."))
}
