//! One HTTP request to a remote server, with its credentials, redirects and refusals.

use std::sync::Arc;

use bytes::Bytes;
use bytesize::ByteSize;
use cubby_accounts::{Account, Error as AccountError};
use cubby_capability::net::http::{Exchange, HttpBody, HttpError, Timeouts};
use cubby_capability::net::{Net, NetRules};
use cubby_config::RemoteUrl;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use parking_lot::Mutex;
use url::Url;

use super::{Challenge, Endpoint, Failure};
use crate::connection::Connection;

const MAX_REDIRECTS: usize = 3;

pub type Response = http::Response<HttpBody>;

pub struct Client {
    connection: Arc<Connection>,
    remote: RemoteUrl,
    rules: Arc<NetRules>,
    account: Option<Account>,
    /// Where the server's own URL has led last. Many redirect from `/mcp` to `/mcp/`.
    url: Mutex<Url>,
}

impl Client {
    pub fn new(endpoint: &Endpoint, connection: Arc<Connection>) -> Self {
        let accounts = connection.grants.accounts.as_ref();
        Self {
            account: accounts.map(|all| all.account(&connection.caller)),
            url: endpoint.url.url.clone().into(),
            remote: endpoint.url.clone(),
            rules: endpoint.rules.clone(),
            connection,
        }
    }

    /// `reference`, if it stays with the origin that has the credentials and the session.
    pub fn resolve(&self, reference: &str) -> Result<Url, Failure> {
        let url = self.url.lock().join(reference);
        let url = url.map_err(|_| Failure::NotMcp("an address that is no URL".into()))?;
        match url.origin() == self.remote.url.origin() {
            true => Ok(url),
            false => Err(Failure::Moved(format!(
                "{:.200}",
                &url[..url::Position::AfterPath]
            ))),
        }
    }

    /// With no `target`, it goes to the server's own URL. It is sent again only after a redirect or
    /// a 401, which both say that it has not run.
    pub async fn send(
        &self,
        method: Method,
        target: Option<&Url>,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Failure> {
        let mut url = target.cloned().unwrap_or_else(|| self.url.lock().clone());
        let (mut redirects, mut may_have_new_token) = (0, self.account.is_some());
        loop {
            let mut all = self.connection.grants.config.headers.clone();
            all.extend(headers.clone());
            let request = request(method.clone(), &url, all, body.clone());
            let response = self.exchange(request).await?;
            let (status, location) = (response.status(), response.headers().get(LOCATION));
            match (status, location.and_then(|it| it.to_str().ok())) {
                (
                    StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT,
                    Some(location),
                ) if redirects < MAX_REDIRECTS => {
                    (url, redirects) = (self.resolve(location)?, redirects + 1);
                    if target.is_none() {
                        self.url.lock().clone_from(&url);
                    }
                }
                // The exchange has had the token renewed.
                (StatusCode::UNAUTHORIZED, _) if may_have_new_token => may_have_new_token = false,
                (StatusCode::UNAUTHORIZED, _) => return Err(self.unauthorized(&response)),
                (StatusCode::FORBIDDEN, _) => return self.unless_scopes_lack(response).await,
                _ => return Ok(response),
            }
        }
    }

    async fn exchange(&self, request: Request<HttpBody>) -> Result<Response, Failure> {
        let log = self.connection.activity.log.clone();
        // A stream of events has no end, so each message is bounded instead of the body.
        let net = Net::new(self.rules.clone(), u64::MAX, false, log);
        let net = net.with_account(self.account.clone());
        let response = async {
            Exchange::admit(&net, request)?
                .run(Timeouts::default())
                .await
        };
        response.await.map_err(|error| match error {
            HttpError::Denied | HttpError::TooManyOpen => Failure::Denied,
            HttpError::Connect(_) | HttpError::InvalidUri => {
                let cause = format!("{:#}", anyhow::Error::new(error));
                Failure::Unreachable(self.remote.origin.clone(), cause)
            }
            _ => Failure::Broken,
        })
    }

    fn unauthorized(&self, response: &Response) -> Failure {
        let grants = &self.connection.grants;
        let mut credentials = grants.config.credentials.iter();
        let advice = match credentials.find_map(|rule| rule.value.secrets().next()) {
            Some(secret) if self.account.is_none() => {
                format!("To give it another key, the user can run: cubby secret set {secret}")
            }
            _ => format!("The user can run: cubby account connect {}", grants.plugin),
        };
        let challenge = Challenge::of(response.headers());
        Failure::Unauthorized { challenge, advice }
    }

    async fn unless_scopes_lack(&self, response: Response) -> Result<Response, Failure> {
        let challenge = Challenge::of(response.headers());
        if !challenge.lacks_scopes {
            return Ok(response);
        }
        if let Some(account) = &self.account {
            let noted = account.need_scopes(&challenge.scopes).await;
            let lacking = AccountError::LacksScopes(format!("{:.500}", challenge.scopes.join(" ")));
            let refusal = account.refusal(&noted.err().unwrap_or(lacking));
            self.connection.activity.log.refused(refusal);
        }
        Err(Failure::Forbidden(challenge))
    }
}

pub fn request(
    method: Method,
    url: &Url,
    mut headers: HeaderMap,
    body: Bytes,
) -> Request<HttpBody> {
    if method != Method::GET {
        headers.insert(CONTENT_LENGTH, body.len().into());
    }
    let body = Full::new(body).map_err(|never| match never {});
    let mut request = Request::new(body.boxed_unsync());
    // The exchange refuses one that has no host.
    *request.uri_mut() = url.as_str().parse().unwrap_or_default();
    (*request.method_mut(), *request.headers_mut()) = (method, headers);
    request
}

/// Such as `application/json`.
pub fn media_type(response: &Response) -> String {
    let value = response.headers().get(CONTENT_TYPE);
    let text = value.and_then(|it| it.to_str().ok()).unwrap_or_default();
    let name = text.split(';').next().unwrap_or_default();
    name.trim().to_ascii_lowercase()
}

pub async fn whole(response: Response, max_bytes: usize) -> Result<Bytes, Failure> {
    match Limited::new(response.into_body(), max_bytes)
        .collect()
        .await
    {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            Err(Failure::TooLong(ByteSize(max_bytes as u64)))
        }
        Err(_) => Err(Failure::Broken),
    }
}
