//! One request, from its checks to the response that the plugin sees.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use std::{iter, mem};

use cubby_accounts::Tokens;
use cubby_config::{InvalidNetRule, Origin, RequestLine, is_safe_method};
use cubby_model::{CallLog, Level, Refusal};
use http::header::{CONTENT_LENGTH, USER_AGENT};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::{self, connect::capture_connection};

use super::body::{BodyLimit, Direction, with_frame_timeout, within};
use super::connect::ConnectError;
use super::credentials::Signed;
use super::placeholder::Substitution;
use super::{HttpBody, HttpError, coding, credentials, route};
use crate::net::Net;
use crate::net::grants::{Reach, not_public};
use crate::net::resolver::ResolveError;

/// For a request that names no agent, which some services refuse.
const AGENT: HeaderValue = HeaderValue::from_static(concat!("cubby/", env!("CARGO_PKG_VERSION")));

/// A request that has passed the checks.
pub struct Exchange {
    request: Request<HttpBody>,
    destination: Destination,
    limit: BodyLimit,
}

/// The default has none.
#[derive(Clone, Copy, Default)]
pub struct Timeouts {
    pub connect: Option<Duration>,
    pub first_byte: Option<Duration>,
    pub between_bytes: Option<Duration>,
}

struct Destination {
    origin: Origin,
    reach: Reach,
    net: Net,
}

impl Exchange {
    pub fn admit(net: &Net, mut request: Request<HttpBody>) -> Result<Self, HttpError> {
        let deny = |refusal| deny(&net.call_log, refusal);

        let origin = match route::origin_of(request.uri()) {
            Ok(origin) => origin,
            Err(InvalidNetRule::UserInfo) => return Err(deny(user_info())),
            Err(_) => return Err(HttpError::InvalidUri),
        };
        let mut reach = Reach::Anywhere;
        for method in methods_of(&request) {
            check_method(&method).map_err(deny)?;
            let (method, path) = (&*method, request.uri().path());
            let line = RequestLine { method, path };
            let granted = net
                .rules
                .grants
                .check_request(&origin, line, net.only_reads);
            reach = reach.min(granted.map_err(deny)?);
        }
        let permit = net.take_permit().ok_or(HttpError::TooManyOpen)?;

        request.headers_mut().entry(USER_AGENT).or_insert(AGENT);

        let limit = BodyLimit::new(net.body_limit, net.call_log.clone(), permit);
        limit.check_declared(request.headers())?;
        Ok(Self {
            request: request.map(|body| limit.apply(body, Direction::Request)),
            destination: Destination {
                origin,
                reach,
                net: net.clone(),
            },
            limit,
        })
    }

    pub async fn run(mut self, timeouts: Timeouts) -> Result<Response<HttpBody>, HttpError> {
        let Destination { origin, net, .. } = &self.destination;
        let call_log = net.call_log.clone();
        let account = (net.account.clone()).filter(|account| account.origin() == origin);
        let tokens = match &account {
            Some(account) => (account.fresh_tokens().await.map(Some))
                .map_err(|error| deny(&call_log, account.refusal(&error)))?,
            None => None,
        };
        let redactor = match self.sign(tokens.as_ref())? {
            Some(Signed { redactor, for_body }) => {
                self.sign_body(&for_body).await?;
                Some(redactor)
            }
            None => None,
        };
        // The host undoes the compression that it asked for, and any that could hide a credential.
        let decodes = coding::negotiate(&mut self.request) || redactor.is_some();
        let limit = self.limit;
        let response = self.destination.send(self.request, timeouts).await?;
        if let (Some(account), Some(tokens)) = (&account, &tokens)
            && response.status() == StatusCode::UNAUTHORIZED
            && let Err(error) = account.replace(&tokens.access).await
        {
            call_log.refused(account.refusal(&error));
        }
        let mut response = response.map(|body| {
            limit.apply(
                body.map_err(HttpError::ResponseBody).boxed_unsync(),
                Direction::Response,
            )
        });
        if decodes {
            response = coding::decode(response);
        }
        if let Some(redactor) = redactor {
            credentials::check_searchable(&self.destination.origin, &response)
                .map_err(|why| deny(&call_log, why))?;
            response = redactor.response(response);
        }
        Ok(response.map(|body| {
            let body = limit.apply(body, Direction::Response);
            with_frame_timeout(body, timeouts.between_bytes)
        }))
    }

    /// Gives the request its checked address and any credentials.
    fn sign(&mut self, tokens: Option<&Tokens>) -> Result<Option<Signed>, HttpError> {
        let (request, Destination { origin, net, .. }) = (&mut self.request, &self.destination);
        let mut query = request.uri().query().map(str::to_owned);
        let signed = (net.rules.credentials.get(origin))
            .map(|credentials| {
                credentials.add(request.headers_mut(), &mut query, tokens, &net.call_log)
            })
            .transpose()
            .map_err(|why| deny(&net.call_log, why))?;
        *request.uri_mut() = route::uri_of(origin, request.uri().path(), query.as_deref())
            .ok_or(HttpError::InvalidUri)?;
        Ok(signed)
    }

    /// Waits for the whole body, if a key may have to go in it.
    async fn sign_body(&mut self, substitutions: &[Substitution]) -> Result<(), HttpError> {
        let request = &mut self.request;
        if substitutions.is_empty() || lacks_content(request) {
            return Ok(());
        }
        let mut body = request.body_mut().collect().await?.to_bytes();
        for substitution in substitutions {
            body = (substitution.in_body(request.headers(), &body)).map_or(body, Into::into);
        }
        (request.headers_mut()).insert(CONTENT_LENGTH, body.len().into());
        *request.body_mut() = Full::new(body)
            .map_err(|never| match never {})
            .boxed_unsync();
        Ok(())
    }
}

impl Destination {
    async fn send(
        &self,
        mut request: Request<HttpBody>,
        timeouts: Timeouts,
    ) -> Result<Response<Incoming>, HttpError> {
        // Kept, so that the plugin can still finish it.
        let _unsent = lacks_content(&request).then(|| mem::take(request.body_mut()));
        let unsafe_method = methods_of(&request).find(|method| !is_safe_method(method));
        let mut connection = capture_connection(&mut request);
        let (pool, call_log) = (self.net.rules.pool(self.reach), &self.net.call_log);
        let mut response = pin!(pool.send(&self.origin, self.reach, request));
        let connecting = async {
            tokio::select! {
                biased;
                ended = &mut response => Some(ended),
                _ = connection.wait_for_connection_metadata() => None,
            }
        };
        let ended = within(timeouts.connect, connecting).await;
        if connection.connection_metadata().is_some() {
            call_log.reached(self.origin.to_string());
            if let Some(method) = unsafe_method {
                call_log.sent(format!("{method:.32} to {}", self.origin));
            }
        }
        let ended = match ended.ok_or(HttpError::ConnectTimeout)? {
            Some(ended) => ended,
            None => (within(timeouts.first_byte, response).await).ok_or(HttpError::ReadTimeout)?,
        };
        ended.map_err(|error| self.explain(error))
    }

    /// The plugin gets a code. The cause goes in its log, for the person who has to mend it.
    fn explain(&self, error: legacy::Error) -> HttpError {
        let error = anyhow::Error::new(error);
        let message = format!("the request to {} failed: {error:#}", self.origin);
        self.net.call_log.logged(Level::Warning, &message);
        match cause(&error) {
            Some(HttpError::RequestTooLarge) => return HttpError::RequestTooLarge,
            Some(&HttpError::RequestBodyLength(size)) => return HttpError::RequestBodyLength(size),
            _ => {}
        }
        match cause::<Arc<ConnectError>>(&error) {
            Some(failure) => {
                if let ConnectError::Resolve(ResolveError::NotPublic) = **failure {
                    self.net.call_log.refused(not_public(&self.origin));
                }
                HttpError::Connect(failure.clone())
            }
            None if cause(&error).is_some_and(hyper::Error::is_parse) => HttpError::Protocol,
            None => HttpError::Terminated,
        }
    }
}

/// Guests open a body for every request. Over HTTP/2 an open one counts as content, and servers
/// refuse a `GET` that has some.
fn lacks_content(request: &Request<HttpBody>) -> bool {
    match request.headers().get(CONTENT_LENGTH) {
        Some(length) => length == "0",
        None => matches!(*request.method(), Method::GET | Method::HEAD),
    }
}

fn cause<E: std::error::Error + 'static>(error: &anyhow::Error) -> Option<&E> {
    error.chain().find_map(|cause| cause.downcast_ref())
}

fn deny(call_log: &CallLog, refusal: Refusal) -> HttpError {
    call_log.refused(refusal);
    HttpError::Denied
}

fn user_info() -> Refusal {
    Refusal::never(
        "send a request to a URL with a user name in it".to_owned(),
        "Such a URL hides its host. A login goes in the Authorization header.",
    )
}

/// Its own method, and any that it asks the server to take in its place, as many servers do.
fn methods_of(request: &Request<HttpBody>) -> impl Iterator<Item = String> {
    const HEADERS: [&str; 3] = [
        "x-http-method-override",
        "x-http-method",
        "x-method-override",
    ];
    let in_headers = HEADERS
        .iter()
        .flat_map(|name| request.headers().get_all(*name));
    let in_headers = in_headers.map(|value| String::from_utf8_lossy(value.as_bytes()));
    let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let in_query = query.filter_map(|(name, value)| (name == "_method").then_some(value));
    let overrides = in_headers.chain(in_query).map(|it| it.to_ascii_uppercase());
    iter::once(request.method().to_string()).chain(overrides)
}

/// Refuses the methods that browsers refuse.
fn check_method(method: &str) -> Result<(), Refusal> {
    let why = match method.to_ascii_uppercase().as_str() {
        "CONNECT" => "A tunnel could lead anywhere. A raw connection needs a tcp:// entry.",
        "TRACE" | "TRACK" => "Its reply would repeat the credentials that the host adds.",
        _ => return Ok(()),
    };
    Err(Refusal::never(format!("send a {method} request"), why))
}
