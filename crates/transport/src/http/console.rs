//! A server for one person's browser: a page that holds no data, and an API behind one token.

use std::sync::Arc;

use cubby_config::HttpConfig;
use cubby_gate::tokens::Hash;
use cubby_model::{Caller, Json};
use cubby_platform::process::Signals;
use http::header::{self, HeaderValue};
use http::{Method, StatusCode};
use hyper::body::Incoming;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::auth::bearer;
use super::capacity::Place;
use super::connections::{Site, accept};
use super::drain::LAST_WORDS;
use super::response::{self, Refusal, Response, Result};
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

pub trait Backend: Send + Sync + 'static {
    fn message_size(&self) -> u64;

    /// Answers `POST /api/QUESTION`. It is dropped if the page stops waiting.
    fn answer(
        &self,
        question: &str,
        body: &[u8],
    ) -> impl Future<Output = anyhow::Result<Json>> + Send;
}

pub struct Console<B> {
    /// Hashes are compared, so the time that takes says nothing of the token.
    token: Hash,
    files: Files,
    backend: B,
    bodies: body::Budget,
    closing: CancellationToken,
}

impl<B: Backend> Console<B> {
    pub fn new(token: &str, files: Files, backend: B) -> Arc<Self> {
        Arc::new(Self {
            token: Hash::of(token.as_bytes()),
            files,
            backend,
            bodies: body::Budget::default(),
            closing: CancellationToken::new(),
        })
    }

    /// Serves until SIGINT or SIGTERM. `ready` is called once those are handled.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        ready: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut signals = Signals::handle()?;
        ready()?;
        let connections = GracefulShutdown::new();
        let here = [tokio::runtime::Handle::current()];
        tokio::select! {
            () = accept(listener, None, &self, &here, &connections) => {}
            () = signals.next() => {}
        }
        self.closing.cancel();
        drop(timeout(LAST_WORDS, connections.shutdown()).await);
        Ok(())
    }

    /// Serves for as long as the process runs, and leaves its signals alone.
    pub async fn serve_in_background(self: Arc<Self>, listener: TcpListener) {
        let here = [tokio::runtime::Handle::current()];
        accept(listener, None, &self, &here, &GracefulShutdown::new()).await;
    }

    async fn route(&self, request: http::Request<Incoming>, place: &Place) -> Result<Response> {
        let (head, body) = request.into_parts();
        // The names and origins in `cubby.toml` are for MCP, and open nothing here.
        origin::check(&head.headers, &HttpConfig::default()).map_err(|_| {
            let why = "Only this server's own page may call it, at its address or as localhost.";
            Refusal::new(StatusCode::FORBIDDEN, why)
        })?;
        let question = match (&head.method, head.uri.path().strip_prefix("/api/")) {
            (&Method::POST, Some(question)) => question,
            (&Method::GET, None) => return self.file(head.uri.path()),
            _ => return Err(not_found()),
        };
        if bearer(&head.headers).map(Hash::of) != Some(self.token) {
            let why = "Open the link that `cubby ui` printed. It is new at each start.";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, why)
                .header(header::WWW_AUTHENTICATE, r#"Bearer realm="cubby ui""#));
        }
        place.keep();
        let limit = self.backend.message_size();
        let body = self.bodies.read(body, &Caller::Local, limit).await?;
        match self.backend.answer(question, &body).await {
            Ok(json) => Ok(response::document(&json)),
            Err(error) => Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                format_args!("{error:#}"),
            )),
        }
    }

    fn file(&self, path: &str) -> Result<Response> {
        let wanted = match path.trim_start_matches('/') {
            "" => "index.html",
            name => name,
        };
        let file = self.files.iter().find(|(name, _)| *name == wanted);
        let (name, text) = file.ok_or_else(not_found)?;
        let kind = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        };
        Ok(response::uncached(kind, *text))
    }
}

impl<B: Backend> Site for Console<B> {
    async fn respond(
        self: &Arc<Self>,
        request: http::Request<Incoming>,
        place: &Place,
    ) -> Response {
        let routed = self
            .closing
            .run_until_cancelled(self.route(request, place))
            .await;
        let stopping = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "The server is stopping.");
        let mut response = routed
            .unwrap_or_else(|| Err(stopping()))
            .unwrap_or_else(Refusal::into_response);
        for (name, value) in HEADERS {
            response
                .headers_mut()
                .insert(name, HeaderValue::from_static(value));
        }
        response
    }
}

fn not_found() -> Refusal {
    let why = "The page is at /, and its API takes POST under /api/.";
    Refusal::new(StatusCode::NOT_FOUND, why)
}
