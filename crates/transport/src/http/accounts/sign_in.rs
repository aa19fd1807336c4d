//! How a browser shows who it is: by a bearer token, typed in or got from the team's provider,
//! which is then judged as an MCP client's would be.

use axum::response::{AppendHeaders, IntoResponse};
use cubby_accounts::{Client, PAGE};
use cubby_config::OAuthService;
use cubby_model::Caller;
use http::header::AUTHORIZATION;
use http::{HeaderMap, StatusCode};
use url::form_urlencoded;

use super::{BrowserSession, ErrorPage, PageRequest, Result, not_found};

const MAX_FORM_BYTES: u64 = 32 << 10;

impl PageRequest {
    pub(super) async fn sign_in_by_token(self) -> Result {
        let (bodies, body) = (&self.cx.app.bodies, self.cx.take_body());
        let form = bodies.read(body, &Caller::Anonymous, MAX_FORM_BYTES).await;
        let form =
            form.map_err(|_| ErrorPage(StatusCode::BAD_REQUEST, "That is no token.".into()))?;
        let token = form_urlencoded::parse(&form).find(|(name, _)| name == "token");
        self.admit(token.unwrap_or_default().1.trim()).await
    }

    pub(super) async fn begin_sign_in(self) -> Result {
        Ok(self.begin_flow(&self.provider().await?, format!("{PAGE}/signed-in")))
    }

    pub(super) async fn finish_sign_in(self) -> Result {
        let flow = self.flow(&format!("{PAGE}/signed-in"))?;
        let tokens = self.provider().await?.finish(&flow, &self.query).await?;
        self.admit(&tokens.access).await
    }

    async fn admit(&self, token: &str) -> Result {
        let bearer = format!("Bearer {token}").try_into().ok();
        let headers = HeaderMap::from_iter(bearer.map(|value| (AUTHORIZATION, value)));
        let identity = self.cx.app.auth.admit(&headers, &self.cx.config).await;
        let identity = identity.map_err(|rejection| {
            let status = rejection.into_response().status();
            let why = match status {
                StatusCode::UNAUTHORIZED => "The token is unknown, expired or for another server.",
                StatusCode::FORBIDDEN => "You may not use this server.",
                _ => "Who you are can't be checked now. Try again shortly.",
            };
            ErrorPage(status, why.to_owned())
        })?;
        let snapshot = self.cx.app.server.gate().catalog().loaded().await;
        let plugins = snapshot.seen_by(&identity.caller).plugins();
        let plugins = plugins.filter(|plugin| plugin.config.account.is_some());
        let session = BrowserSession {
            caller: identity.caller.to_string(),
            plugins: plugins.map(|plugin| plugin.name.clone()).collect(),
        };
        let cookie = AppendHeaders([self.jar.set(&session)]);
        Ok((cookie, self.back_to_overview()).into_response())
    }

    /// Asks for the token that an MCP client would.
    async fn provider(&self) -> Result<Client> {
        let (auth, config) = (&self.cx.app.auth, &self.cx.config);
        let (Some(resource), Some(client)) = (auth.resource(config), &config.accounts.client)
        else {
            return Err(not_found(
                "Signing in needs `oauth.issuer` and `accounts.client_id` in cubby.toml.",
            ));
        };
        let service = auth.endpoints(config).await.and_then(|endpoints| {
            Some(OAuthService {
                authorization_url: endpoints.authorization_endpoint?.parse().ok()?,
                token_url: endpoints.token_endpoint?.parse().ok()?,
                revocation_url: None,
                scopes: resource.scopes().into_iter().map(str::to_owned).collect(),
                resource: Some(resource.url()),
                issuer: None,
                sends_issuer: false,
            })
        });
        let why = "The team's provider can't be reached, or names no page for signing in.";
        let service =
            service.ok_or_else(|| ErrorPage(StatusCode::SERVICE_UNAVAILABLE, why.into()))?;
        let home = self.cx.app.server.gate().catalog().home();
        Ok(Client::new(&service, client, home)?)
    }
}
