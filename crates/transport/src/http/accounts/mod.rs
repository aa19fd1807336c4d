//! The page on which callers connect their accounts.
//!
//! Its address names no caller. An account goes to whoever the browser has shown itself to be, and
//! a service's answer counts only in the browser that asked. So no link can be passed on to
//! another person to get their account.

mod cookie;
mod html;
mod sign_in;

use std::sync::Arc;

use cubby_accounts::{Accounts, Client, Flow, PAGE, Settings};
use cubby_config::Config;
use cubby_model::PluginName;
use http::request::Parts;
use http::{Method, StatusCode, header};
use hyper::body::Incoming;
use serde::{Deserialize, Serialize};
use url::Url;

use self::cookie::{Cookie, Jar};
use super::App;
use super::response::Response;

/// Who a browser has shown itself to be.
#[derive(Serialize, Deserialize)]
struct Visitor {
    caller: String,
    /// Those with an account that the caller may use.
    plugins: Vec<PluginName>,
}

/// A browser is away at a service, and is to come back to `path`.
#[derive(Serialize, Deserialize)]
struct Away {
    path: String,
    flow: Flow,
}

impl Cookie for Visitor {
    const NAME: &str = "cubby-visitor";
}

impl Cookie for Away {
    const NAME: &str = "cubby-flow";
}

/// What a person is told in place of the page that they wanted.
struct Notice(StatusCode, String);

type Result<T = Response> = std::result::Result<T, Notice>;

/// One request from a browser.
struct PageRequest<'a> {
    app: &'a App,
    config: &'a Config,
    head: &'a Parts,
    jar: Jar<'a>,
}

impl App {
    pub(super) async fn serve_accounts(
        &self,
        head: &Parts,
        body: &mut Option<Incoming>,
        config: &Config,
    ) -> Response {
        let answer = async { PageRequest::new(self, head, config)?.answer(body).await };
        (answer.await).unwrap_or_else(|Notice(status, text)| html::notice(status, &text))
    }
}

impl<'a> PageRequest<'a> {
    fn new(app: &'a App, head: &'a Parts, config: &'a Config) -> Result<Self> {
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
            return Err(Notice(StatusCode::FORBIDDEN, why));
        }
        let jar = Jar {
            key: Settings::of(config).key(app.server.gate().catalog().home())?,
            public_url,
            request: &head.headers,
        };
        Ok(Self {
            app,
            config,
            head,
            jar,
        })
    }

    async fn answer(&self, body: &mut Option<Incoming>) -> Result {
        let steps = self.head.uri.path().split_terminator('/').skip(2);
        match (&self.head.method, &Vec::from_iter(steps)[..]) {
            (&Method::GET, []) => self.overview().await,
            (&Method::POST, ["token"]) if let Some(body) = body.take() => {
                self.sign_in_by_token(body).await
            }
            (&Method::POST, ["sign-in"]) => self.leave_for_provider().await,
            (&Method::GET, ["signed-in"]) => self.return_from_provider().await,
            (&Method::POST, ["sign-out"]) => {
                let mut response = html::redirect(&self.url(PAGE));
                self.jar.remove::<Visitor>(response.headers_mut());
                self.jar.remove::<Away>(response.headers_mut());
                Ok(response)
            }
            (&Method::POST, ["connect", plugin]) => {
                let (_, accounts) = self.accounts(plugin)?;
                let path = cubby_accounts::callback_path(&accounts.plugin);
                Ok(self.leave(&accounts.client()?, path))
            }
            (&Method::GET, ["callback", plugin]) => {
                let (flow, query) = self.arrive()?;
                let (visitor, accounts) = self.accounts(plugin)?;
                accounts
                    .account(&visitor.caller)
                    .connect(&flow, query)
                    .await?;
                Ok(self.back_to_overview())
            }
            (&Method::POST, ["disconnect", plugin]) => {
                let (visitor, accounts) = self.accounts(plugin)?;
                let ended = accounts.account(&visitor.caller).disconnect().await?;
                Ok(html::notice(StatusCode::OK, ended.sentence()))
            }
            _ => Err(not_found("There is no such page.")),
        }
    }

    async fn overview(&self) -> Result {
        let Some(visitor) = self.jar.get::<Visitor>() else {
            let has_provider = self.config.oauth.is_some() && self.config.accounts.client.is_some();
            return Ok(html::sign_in(has_provider));
        };
        let mut rows = Vec::new();
        for accounts in visitor.plugins.iter().filter_map(|it| self.accounts_of(it)) {
            let status = accounts.account(&visitor.caller).status().await?;
            rows.push((accounts, status));
        }
        Ok(html::overview(&visitor.caller, &rows))
    }

    fn accounts(&self, plugin: &str) -> Result<(Visitor, Arc<Accounts>)> {
        let Some(visitor) = self.jar.get::<Visitor>() else {
            let why = "This browser is not signed in, or no longer.";
            return Err(Notice(StatusCode::UNAUTHORIZED, why.into()));
        };
        let plugin = visitor.plugins.iter().find(|it| it.as_str() == plugin);
        let accounts = plugin.and_then(|plugin| self.accounts_of(plugin));
        Ok((
            visitor,
            accounts.ok_or_else(|| not_found("You have no such plugin."))?,
        ))
    }

    fn accounts_of(&self, plugin: &PluginName) -> Option<Arc<Accounts>> {
        let catalog = self.app.server.gate().catalog();
        Accounts::of(plugin, self.config, catalog.home(), catalog.store())
    }

    fn leave(&self, client: &Client, path: String) -> Response {
        let (page, flow) = client.begin(self.url(&path));
        let mut response = html::redirect(&page);
        self.jar.set(&Away { path, flow }, response.headers_mut());
        response
    }

    /// The flow that this browser left on, and the service's answer.
    fn arrive(&self) -> Result<(Flow, &'a str)> {
        let uri = &self.head.uri;
        let away = self
            .jar
            .get::<Away>()
            .filter(|away| away.path == uri.path());
        let away = away.ok_or(cubby_accounts::Error::Unasked)?;
        Ok((away.flow, uri.query().unwrap_or_default()))
    }

    /// It ends any flow, so none that one visitor began is finished as the next.
    fn back_to_overview(&self) -> Response {
        let mut response = html::redirect(&self.url(PAGE));
        self.jar.remove::<Away>(response.headers_mut());
        response
    }

    fn url(&self, path: &str) -> Url {
        Url::parse(&format!("{}{path}", self.jar.public_url)).expect("`http.url` is an origin")
    }
}

fn not_found(why: &str) -> Notice {
    Notice(StatusCode::NOT_FOUND, why.to_owned())
}

impl From<cubby_accounts::Error> for Notice {
    fn from(error: cubby_accounts::Error) -> Self {
        let status = match error {
            cubby_accounts::Error::Unasked | cubby_accounts::Error::Refused(..) => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error.to_string())
    }
}
