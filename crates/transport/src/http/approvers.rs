//! Where an approver lists and decides with their own token. It is no MCP tool, so no model that
//! is merely connected can be talked into approving.

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::routing::{get, post};
use cubby_gate::approval::{ApprovalQueue, QueueError, Status};
use http::{HeaderMap, StatusCode};

use super::App;
use super::response::{self, Rejection, Response, Result};
use super::router::Context;

pub const PATH: &str = "/approvals";
const USAGE: &str = "Use GET /approvals, POST /approvals/ID/grant or POST /approvals/ID/deny.";

pub fn router() -> Router<Arc<App>> {
    let set = |status| post(move |cx, id, headers| decide(cx, id, headers, status));
    Router::new()
        .route("/", get(list))
        .route("/{id}/grant", set(Status::Granted))
        .route("/{id}/deny", set(Status::Denied))
        .method_not_allowed_fallback(async || Rejection::new(StatusCode::METHOD_NOT_ALLOWED, USAGE))
        .fallback(async || Rejection::new(StatusCode::NOT_FOUND, USAGE))
}

async fn list(cx: Context, headers: HeaderMap) -> Result<Response> {
    let by = cx.app.auth.admit(&headers, &cx.config).await?.caller;
    Ok(response::document(&queue(&cx).list(&by, &cx.config).await?))
}

async fn decide(cx: Context, id: Path<String>, headers: HeaderMap, to: Status) -> Result<Response> {
    let by = cx.app.auth.admit(&headers, &cx.config).await?.caller;
    let decided = queue(&cx).decide(&id, to, &by, &cx.config).await?;
    Ok(response::document(&decided))
}

fn queue(cx: &Context) -> ApprovalQueue {
    let gate = cx.app.server.gate();
    ApprovalQueue::new(gate.catalog().home(), gate.store().clone())
}

impl From<QueueError> for Rejection {
    fn from(error: QueueError) -> Self {
        let status = match error {
            QueueError::NotApprover(_) | QueueError::OwnCall(_) => StatusCode::FORBIDDEN,
            QueueError::Unknown(_) => StatusCode::NOT_FOUND,
            QueueError::Store(cubby_store::Error::Conflict) => StatusCode::CONFLICT,
            QueueError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error)
    }
}
