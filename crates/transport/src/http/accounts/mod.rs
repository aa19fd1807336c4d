//! The page on which callers connect their accounts.
//!
//! Its address names no caller. An account goes to whoever the browser has shown itself to be, and
//! a service's answer counts only in the browser that asked. So no link can be passed on to
//! another person to get their account.

mod cookie;
mod html;
mod sign_in;

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Path};
use axum::response::{AppendHeaders, IntoResponse};
use axum::routing::{get, post};
use cubby_accounts::{Accounts, Client, Flow, PAGE, Settings, callback_path};
use cubby_model::PluginName;
use http::request::Parts;
use http::{Method, StatusCode, header};
use serde::{Deserialize, Serialize};
use url::Url;

use self::cookie::{Cookie, Jar};
use super::App;
use super::response::Response;
use super::router::RequestContext;

/// Who a browser has shown itself to be.
#[derive(Serialize, Deserialize)]
struct BrowserSession {
    caller: String,
    /// Those with an account that the caller may use.
    plugins: Vec<PluginName>,
}

/// A browser is away at a service, and is to come back to `path`.
#[derive(Serialize, Deserialize)]
struct PendingFlow {
    path: String,
    flow: Flow,
}

impl Cookie for BrowserSession {
    const NAME: &str = "cubby-visitor";
}

impl Cookie for PendingFlow {
    const NAME: &str = "cubby-flow";
}

/// What a person is told in place of the page that they wanted.
struct ErrorPage(StatusCode, String);

type Result<T = Response> = std::result::Result<T, ErrorPage>;

/// One request from a browser.
struct PageRequest {
    cx: Arc<RequestContext>,
    jar: Jar,
    query: String,
}

pub fn router() -> Router<Arc<App>> {
    let missing = async |_: PageRequest| not_found("There is no such page.");
    // These two spend a code, and `get` alone would run them for a link checker's HEAD too.
    let signed_in = get(PageRequest::finish_sign_in).head(missing);
    let callback = get(PageRequest::callback).head(missing);
    Router::new()
        .route("/", get(PageRequest::overview))
        .route("/token", post(PageRequest::sign_in_by_token))
        .route("/sign-in", post(PageRequest::begin_sign_in))
        .route("/signed-in", signed_in)
        .route("/sign-out", post(PageRequest::sign_out))
        .route("/connect/{plugin}", post(PageRequest::connect))
        .route("/callback/{plugin}", callback)
        .route("/disconnect/{plugin}", post(PageRequest::disconnect))
        .method_not_allowed_fallback(missing)
        .fallback(missing)
}

impl<S: Sync> FromRequestParts<S> for PageRequest {
    type Rejection = ErrorPage;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self> {
        let cx: Arc<RequestContext> = head.extensions.remove().expect("the router sets it");
        let RequestContext { app, config, .. } = &*cx;
        if !config.plugins.values().any(|it| it.account.is_some()) {
            return Err(not_found("No plugin here uses an account."));
        }
        let Some(public_url) = &config.http.url else {
            return Err(not_found("This page needs `http.url` in cubby.toml."));
        };
        // Or another site could sign the browser in as its own caller.
        let is_own_form = (head.headers.get(header::ORIGIN)).is_some_and(|it| it == public_url);
        if head.method != Method::GET && !is_own_form {
            let why = format!("Forms are taken only from {public_url}{PAGE}.");
            return Err(ErrorPage(StatusCode::FORBIDDEN, why));
        }
        let jar = Jar {
            key: Settings::of(config).key(app.server.gate().catalog().home())?,
            public_url: public_url.clone(),
            request: head.headers.clone(),
        };
        let query = head.uri.query().unwrap_or_default().to_owned();
        Ok(Self { cx, jar, query })
    }
}

impl PageRequest {
    async fn sign_out(self) -> Response {
        let cookie = AppendHeaders([self.jar.remove::<BrowserSession>()]);
        (cookie, self.back_to_overview()).into_response()
    }

    async fn connect(self, plugin: Path<String>) -> Result {
        let (session, accounts) = self.accounts(&plugin)?;
        let client = accounts.account(&session.caller).client().await?;
        Ok(self.begin_flow(&client, callback_path(&accounts.plugin)))
    }

    async fn callback(self, Path(plugin): Path<String>) -> Result {
        let flow = self.flow(&format!("{PAGE}/callback/{plugin}"))?;
        let (session, accounts) = self.accounts(&plugin)?;
        let account = accounts.account(&session.caller);
        account.connect(&flow, &self.query).await?;
        Ok(self.back_to_overview())
    }

    async fn disconnect(self, plugin: Path<String>) -> Result {
        let (session, accounts) = self.accounts(&plugin)?;
        let ended = accounts.account(&session.caller).disconnect().await?;
        Ok(html::notice(StatusCode::OK, ended.sentence()))
    }

    async fn overview(self) -> Result {
        let Some(session) = self.jar.get::<BrowserSession>() else {
            let config = &self.cx.config;
            let has_provider = config.oauth.is_some() && config.accounts.client.is_some();
            return Ok(html::sign_in(has_provider));
        };
        let mut rows = Vec::new();
        for accounts in session.plugins.iter().filter_map(|it| self.accounts_of(it)) {
            let status = accounts.account(&session.caller).status().await?;
            rows.push((accounts, status));
        }
        Ok(html::overview(&session.caller, &rows))
    }

    fn accounts(&self, plugin: &str) -> Result<(BrowserSession, Arc<Accounts>)> {
        let Some(session) = self.jar.get::<BrowserSession>() else {
            let why = "This browser is not signed in, or no longer.";
            return Err(ErrorPage(StatusCode::UNAUTHORIZED, why.into()));
        };
        let plugin = session.plugins.iter().find(|it| it.as_str() == plugin);
        let accounts = plugin.and_then(|plugin| self.accounts_of(plugin));
        let accounts = accounts.ok_or_else(|| not_found("You have no such plugin."))?;
        Ok((session, accounts))
    }

    fn accounts_of(&self, plugin: &PluginName) -> Option<Arc<Accounts>> {
        let catalog = self.cx.app.server.gate().catalog();
        Accounts::of(plugin, &self.cx.config, catalog.home(), catalog.store())
    }

    fn begin_flow(&self, client: &Client, path: String) -> Response {
        let (page, flow) = client.begin(self.url(&path));
        let cookie = self.jar.set(&PendingFlow { path, flow });
        ([cookie], html::redirect(&page)).into_response()
    }

    /// The flow that this browser left on, if it was to come back to `path`.
    fn flow(&self, path: &str) -> Result<Flow> {
        let pending = self.jar.get::<PendingFlow>().filter(|it| it.path == path);
        Ok(pending.ok_or(cubby_accounts::Error::StateMismatch)?.flow)
    }

    /// It ends any flow, so none that one user began is finished as the next.
    fn back_to_overview(&self) -> Response {
        let cookie = self.jar.remove::<PendingFlow>();
        ([cookie], html::redirect(&self.url(PAGE))).into_response()
    }

    fn url(&self, path: &str) -> Url {
        Url::parse(&format!("{}{path}", self.jar.public_url)).expect("`http.url` is an origin")
    }
}

fn not_found(why: &str) -> ErrorPage {
    ErrorPage(StatusCode::NOT_FOUND, why.to_owned())
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        html::notice(self.0, &self.1)
    }
}

impl From<cubby_accounts::Error> for ErrorPage {
    fn from(error: cubby_accounts::Error) -> Self {
        let status = match error {
            cubby_accounts::Error::StateMismatch | cubby_accounts::Error::Refused(..) => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error.to_string())
    }
}
