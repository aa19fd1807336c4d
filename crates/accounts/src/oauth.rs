//! cubby as an OAuth client: the code flow with PKCE, refreshing and revoking.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cubby_config::{Home, OAuthClient, OAuthService};
use cubby_model::Digest;
use cubby_support::{random, web};
use reqwest::{Response, StatusCode, header};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use super::{Error, Result};

const MAX_REPLY_BYTES: usize = 64 << 10;
/// Shorter than a call's default time, so that the call can say what went wrong.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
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
    redirect: String,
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

#[derive(Deserialize)]
struct TokenResponse {
    access_token: Option<String>,
    refresh_token: Option<String>,
    expires_in: Option<u64>,
    error: Option<String>,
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

    pub(super) fn asking_also(mut self, scopes: Vec<String>) -> Self {
        self.service.scopes.extend(scopes);
        self
    }

    /// Gives the page to send a person to. The service sends them back to `redirect`.
    pub fn begin(&self, redirect: Url) -> (Url, Flow) {
        let flow = Flow {
            state: random::id(),
            verifier: BASE64_URL_SAFE_NO_PAD.encode(random::bytes::<32>()),
            redirect: redirect.into(),
        };
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, flow.verifier.as_bytes()));
        let scopes = self.service.scopes.join(" ");
        let mut page = self.service.authorization_url.url.clone();
        page.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &self.id)
            .append_pair("state", &flow.state)
            .append_pair("code_challenge", &challenge)
            .append_pair("code_challenge_method", "S256")
            .append_pair("redirect_uri", &flow.redirect)
            .extend_pairs((!scopes.is_empty()).then_some(("scope", &scopes)))
            .extend_pairs(self.resource());
        (page, flow)
    }

    /// `query` is that of the request with which the person came back.
    pub async fn finish(&self, flow: &Flow, query: &str) -> Result<Tokens> {
        let answer: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
        let state = answer.get("state").map_or("", |state| state);
        // Hashed, so that the time it takes says nothing of the right one.
        if Digest::of(state.as_bytes()) != Digest::of(flow.state.as_bytes()) {
            return Err(Error::StateMismatch);
        }
        let is_from_issuer = match (answer.get("iss"), &self.service.issuer) {
            (Some(named), Some(issuer)) => named == issuer,
            (Some(_), None) => true,
            (None, _) => !self.service.sends_issuer,
        };
        if !is_from_issuer {
            return Err(Error::OtherIssuer);
        }
        let Some(code) = answer.get("code") else {
            return Err(self.refusal(answer.get("error").map_or("", |code| code)));
        };
        let form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &flow.verifier),
            ("redirect_uri", &flow.redirect),
        ];
        self.request_tokens(form).await
    }

    pub(super) async fn refresh(&self, token: String) -> Result<Tokens> {
        let form = vec![("grant_type", "refresh_token"), ("refresh_token", &token)];
        match self.request_tokens(form).await {
            Ok(mut tokens) => {
                // A service that does not rotate them leaves it out.
                tokens.refresh.get_or_insert(token);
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
        let Some(endpoint) = &self.service.revocation_url else {
            return false;
        };
        let token = tokens.refresh.as_ref().unwrap_or(&tokens.access);
        let sent = self.post(&endpoint.url, vec![("token", token)]).await;
        sent.is_ok_and(|reply| reply.status().is_success())
    }

    async fn request_tokens<'a>(&'a self, mut form: Vec<(&str, &'a str)>) -> Result<Tokens> {
        let endpoint = &self.service.token_url;
        let unreachable = || Error::Unreachable(endpoint.origin.clone());
        form.extend(self.resource());
        let exchange = async {
            let response = self.post(&endpoint.url, form).await?;
            anyhow::Ok((
                response.status(),
                web::body(response, MAX_REPLY_BYTES).await?,
            ))
        };
        let (status, body) = exchange.await.map_err(|error| {
            tracing::warn!("can't get a token from {}: {error:#}", endpoint.origin);
            unreachable()
        })?;
        // The parser's message may quote a token.
        let reply: TokenResponse = serde_json::from_slice(&body).map_err(|_| unreachable())?;
        // Some services send their errors with status 200.
        let (StatusCode::OK, Some(access)) = (status, reply.access_token) else {
            return Err(self.refusal(&reply.error.unwrap_or_default()));
        };
        let lifetime = reply.expires_in.map(Duration::from_secs);
        let fresh_for = lifetime.map(|life| life - MARGIN.min(life / 4));
        Ok(Tokens {
            access,
            previous: None,
            refresh: reply.refresh_token,
            stale_at: fresh_for.and_then(|time| SystemTime::now().checked_add(time)),
        })
    }

    /// Sends `form` with the client's credentials, as in section 2.3.1 of RFC 6749.
    async fn post<'a>(
        &'a self,
        url: &Url,
        mut form: Vec<(&str, &'a str)>,
    ) -> anyhow::Result<Response> {
        let mut request = web::shared()?.post(url.clone()).timeout(REQUEST_TIMEOUT);
        match &self.secret {
            Some(secret) if !self.posts_secret => {
                let encode =
                    |it: &str| String::from_iter(form_urlencoded::byte_serialize(it.as_bytes()));
                request = request.basic_auth(encode(&self.id), Some(encode(secret)));
            }
            secret => {
                form.push(("client_id", &self.id));
                form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
            }
        }
        let request = request.header(header::ACCEPT, "application/json");
        Ok(request.form(&form).send().await?)
    }

    fn resource(&self) -> Option<(&'static str, &str)> {
        Some(("resource", self.service.resource.as_deref()?))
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
