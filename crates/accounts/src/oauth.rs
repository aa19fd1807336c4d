//! cubby as an OAuth client: the code flow with PKCE, refreshing and revoking.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, SystemTime};

use cubby_config::{Home, OAuthClient, OAuthService};
use cubby_model::Digest;
use cubby_support::web;
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicRequestTokenError, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use super::{Error, Result};

const MAX_REPLY_BYTES: usize = 64 << 10;
/// Shorter than a call's default time, so that the call can say what went wrong.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long before its end a token is replaced, so that none runs out on its way.
const MARGIN: Duration = Duration::from_secs(60);

pub struct Client {
    service: OAuthService,
    id: String,
    secret: Option<String>,
    posts_secret: bool,
}

/// What has to be kept while a person is at the service. Like [`Tokens`], it has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Flow {
    state: String,
    verifier: String,
    redirect: RedirectUrl,
}

#[derive(Serialize, Deserialize)]
pub struct Tokens {
    pub access: String,
    /// The access token that this one replaced, which may still be good.
    pub previous: Option<String>,
    pub(super) refresh: Option<String>,
    /// None if the service does not say how long its tokens last.
    pub(super) stale_at: Option<SystemTime>,
}

impl Client {
    pub fn new(service: &OAuthService, client: &OAuthClient, home: &Home) -> Result<Self> {
        let secret = client.secret.as_ref().map(|secret| secret.resolve(home));
        Ok(Self {
            service: service.clone(),
            id: client.id.resolve(home)?,
            secret: secret.transpose()?,
            posts_secret: client.posts_secret,
        })
    }

    /// Gives the page to send a person to. The service sends them back to `redirect`.
    pub fn begin(&self, redirect: Url) -> (Url, Flow) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let redirect = RedirectUrl::from_url(redirect);
        let client = self.inner().set_redirect_uri(redirect.clone());
        let mut request = client
            .authorize_url(CsrfToken::new_random)
            .add_scopes(self.service.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge);
        if let Some(resource) = &self.service.resource {
            request = request.add_extra_param("resource", resource);
        }
        let (page, state) = request.url();
        let flow = Flow {
            state: state.into_secret(),
            verifier: verifier.into_secret(),
            redirect,
        };
        (page, flow)
    }

    /// `query` is that of the request with which the person came back.
    pub async fn finish(&self, flow: &Flow, query: &str) -> Result<Tokens> {
        let answer: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
        let state = answer.get("state").map_or("", |state| state);
        // Hashed, so that the time it takes says nothing of the right one.
        if Digest::of(state.as_bytes()) != Digest::of(flow.state.as_bytes()) {
            return Err(Error::Unasked);
        }
        let Some(code) = answer.get("code") else {
            return Err(self.refusal(answer.get("error").map_or("", |code| code)));
        };
        let client = self.inner().set_redirect_uri(flow.redirect.clone());
        let mut request = client
            .exchange_code(AuthorizationCode::new(code.to_string()))
            .set_pkce_verifier(PkceCodeVerifier::new(flow.verifier.clone()));
        if let Some(resource) = &self.service.resource {
            request = request.add_extra_param("resource", resource);
        }
        self.tokens(request.request_async(&send).await)
    }

    pub(super) async fn refresh(&self, token: String) -> Result<Tokens> {
        let (client, token) = (self.inner(), RefreshToken::new(token));
        let mut request = client.exchange_refresh_token(&token);
        if let Some(resource) = &self.service.resource {
            request = request.add_extra_param("resource", resource);
        }
        match self.tokens(request.request_async(&send).await) {
            Ok(mut tokens) => {
                // A service that does not rotate them leaves it out.
                tokens.refresh.get_or_insert(token.into_secret());
                Ok(tokens)
            }
            // The second is GitHub's word for the first.
            Err(Error::Refused(_, code))
                if code == "invalid_grant" || code == "bad_refresh_token" =>
            {
                Err(Error::Lapsed)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether the service says that the tokens are void now.
    pub(super) async fn revoke(&self, tokens: &Tokens) -> bool {
        let (Some(endpoint), Ok(http)) = (&self.service.revocation_url, web::shared()) else {
            return false;
        };
        // The library's own request refuses plain HTTP, even on loopback.
        let mut request = http.post(endpoint.url.clone()).timeout(PATIENCE);
        let mut form = vec![("token", tokens.refresh.as_ref().unwrap_or(&tokens.access))];
        match &self.secret {
            Some(secret) if !self.posts_secret => {
                let encode =
                    |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect();
                request =
                    request.basic_auth::<String, String>(encode(&self.id), Some(encode(secret)));
            }
            secret => {
                form.push(("client_id", &self.id));
                form.extend(secret.iter().map(|secret| ("client_secret", secret)));
            }
        }
        let sent = request.form(&form).send().await;
        sent.is_ok_and(|reply| reply.status().is_success())
    }

    fn inner(
        &self,
    ) -> BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet> {
        let client = BasicClient::new(ClientId::new(self.id.clone()))
            .set_auth_uri(AuthUrl::from_url(
                self.service.authorization_url.url.clone(),
            ))
            .set_token_uri(TokenUrl::from_url(self.service.token_url.url.clone()))
            .set_auth_type(match self.posts_secret {
                true => AuthType::RequestBody,
                false => AuthType::BasicAuth,
            });
        match &self.secret {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret.clone())),
            None => client,
        }
    }

    fn tokens(
        &self,
        reply: std::result::Result<BasicTokenResponse, BasicRequestTokenError<io::Error>>,
    ) -> Result<Tokens> {
        let origin = &self.service.token_url.origin;
        let refusal = |error: BasicErrorResponse| self.refusal(error.error().as_ref());
        let unreachable = || Error::Unreachable(origin.clone());
        let reply = reply.map_err(|error| match error {
            RequestTokenError::ServerResponse(error) => refusal(error),
            // Some send their errors with status 200. The parser's message may quote a token.
            RequestTokenError::Parse(_, body) => {
                serde_json::from_slice(&body).map_or_else(|_| unreachable(), refusal)
            }
            RequestTokenError::Request(error) => {
                tracing::warn!(
                    "can't get a token from {origin}: {:#}",
                    anyhow::Error::new(error)
                );
                unreachable()
            }
            RequestTokenError::Other(_) => unreachable(),
        })?;
        let fresh_for = reply.expires_in().map(|life| life - MARGIN.min(life / 4));
        Ok(Tokens {
            access: reply.access_token().secret().clone(),
            previous: None,
            refresh: reply.refresh_token().map(|token| token.secret().clone()),
            stale_at: fresh_for.and_then(|time| SystemTime::now().checked_add(time)),
        })
    }

    fn refusal(&self, code: &str) -> Error {
        let origin = self.service.token_url.origin.clone();
        let is_code = |c: char| c.is_ascii_lowercase() || c == '_';
        match code {
            "invalid_client" => Error::UnknownClient(origin),
            _ if (1..=32).contains(&code.len()) && code.chars().all(is_code) => {
                Error::Refused(origin, code.to_owned())
            }
            _ => Error::Unreachable(origin),
        }
    }
}

async fn send(request: HttpRequest) -> io::Result<HttpResponse> {
    let mut request = reqwest::Request::try_from(request).map_err(io::Error::other)?;
    *request.timeout_mut() = Some(PATIENCE);
    let sending = web::shared()?.execute(request);
    let response = sending.await.map_err(io::Error::other)?;
    let mut reply = HttpResponse::default();
    *reply.status_mut() = response.status();
    *reply.headers_mut() = response.headers().clone();
    *reply.body_mut() = web::body(response, MAX_REPLY_BYTES).await?.into();
    Ok(reply)
}
