//! A server for one person's browser: a page that holds no data, and an API behind one token.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use cubby_config::HttpConfig;
use cubby_gate::tokens::Hash;
use cubby_model::{Caller, Json};
use futures::FutureExt;
use http::{StatusCode, header};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::auth::bearer;
use super::capacity::ConnectionPermit;
use super::connections::serve_until;
use super::response::{self, Rejection, Response, Result};
use super::{body, origin};

/// With Trusted Types and no policy, the browser turns no string into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

/// Each file's name and text.
type Files = &'static [(&'static str, &'static str)];

pub trait ConsoleApi: Send + Sync + 'static {
    fn message_size(&self) -> u64;

    /// Answers `POST /api/QUESTION`. It is dropped if the page stops waiting.
    fn answer(
        &self,
        question: &str,
        body: &[u8],
    ) -> impl Future<Output = anyhow::Result<Json>> + Send;
}

pub struct Console<A> {
    /// Hashes are compared, so the time that takes says nothing of the token.
    token: Hash,
    files: Files,
    api: A,
    bodies: body::Budget,
}

impl<A: ConsoleApi> Console<A> {
    pub fn new(token: &str, files: Files, api: A) -> Self {
        Self {
            token: Hash::of(token.as_bytes()),
            files,
            api,
            bodies: body::Budget::default(),
        }
    }

    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let closing = CancellationToken::new();
        let mut router = Router::new().route("/api/{question}", post(Self::answer));
        for &(name, text) in self.files {
            let file = get(([(header::CONTENT_TYPE, media_type(name))], text));
            if name == "index.html" {
                router = router.route("/", file.clone());
            }
            router = router.route(&format!("/{name}"), file);
        }
        let router = router
            .fallback(not_found)
            .method_not_allowed_fallback(not_found)
            .layer(from_fn_with_state(closing.clone(), middleware))
            .with_state(Arc::new(self));
        serve_until(listener, router, stop.map(|()| closing.cancel())).await;
    }

    async fn answer(
        this: State<Arc<Self>>,
        question: Path<String>,
        request: Request,
    ) -> Result<Response> {
        if bearer(request.headers()).map(Hash::of) != Some(this.token) {
            let why = "Open the link that `cubby ui` printed. It is new at each start.";
            return Err(Rejection::new(StatusCode::UNAUTHORIZED, why)
                .header(header::WWW_AUTHENTICATE, r#"Bearer realm="cubby ui""#));
        }
        ConnectionPermit::of(request.extensions()).mark_authenticated();
        let (body, limit) = (request.into_body(), this.api.message_size());
        let body = this.bodies.read(body, &Caller::Local, limit).await?;
        let answer = this.api.answer(&question, &body).await;
        let invalid = |error| Rejection::new(StatusCode::BAD_REQUEST, format!("{error:#}"));
        Ok(response::document(&answer.map_err(invalid)?))
    }
}

async fn middleware(closing: State<CancellationToken>, request: Request, next: Next) -> Response {
    // The names and origins in `cubby.toml` are for MCP, and open nothing here.
    let response = if origin::check(request.headers(), &HttpConfig::default()).is_err() {
        let why = "Only this server's own page may call it, at its address or as localhost.";
        Err(Rejection::new(StatusCode::FORBIDDEN, why))
    } else {
        let stopping =
            || Rejection::new(StatusCode::SERVICE_UNAVAILABLE, "The server is stopping.");
        let response = closing.run_until_cancelled(next.run(request)).await;
        response.ok_or_else(stopping)
    };
    (HEADERS, response).into_response()
}

fn media_type(file: &str) -> &'static str {
    match file.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}

async fn not_found() -> Rejection {
    let why = "The page is at /, and its API takes POST under /api/.";
    Rejection::new(StatusCode::NOT_FOUND, why)
}
