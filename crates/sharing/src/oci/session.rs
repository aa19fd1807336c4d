//! Requests to one repository, which log in when the registry asks for that.

use std::time::Duration;

use anyhow::{Context, anyhow};
use cubby_support::web;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::Reference;
use super::login::{self, Authenticator, Login};
use crate::http;

/// The wait for an answer includes the upload before it.
const UPLOAD_TIME: Duration = Duration::from_mins(30);
const MAX_ERROR_BYTES: usize = 8 << 10;

#[derive(Clone, Copy)]
pub enum Purpose {
    Pull,
    Push,
}

pub struct Session {
    client: Client,
    registry: String,
    /// `…/v2/REPOSITORY/`.
    base: Url,
    scope: String,
    login: Option<Login>,
}

impl Session {
    pub async fn open(reference: &Reference, purpose: Purpose) -> anyhow::Result<Self> {
        let (registry, repository) = (&reference.registry, &reference.repository);
        let (host, _) = aliases(registry);
        let mut root = Url::parse(&format!("https://{host}/v2/"))?;
        let (client, actions) = match purpose {
            Purpose::Pull => (http::client(&root), "pull"),
            Purpose::Push => (http::client(&root).read_timeout(UPLOAD_TIME), "pull,push"),
        };
        let client = client.build()?;
        // A reference names no scheme, and a registry on this machine may speak either.
        let plain = Url::parse(&format!("http://{host}/v2/"))?;
        if http::is_loopback(&plain)
            && let Ok(answer) = client.get(plain.clone()).send().await
            && matches!(answer.status().as_u16(), 200 | 401)
        {
            root = plain;
        }
        Ok(Self {
            client,
            registry: registry.clone(),
            base: root.join(&format!("{repository}/"))?,
            scope: format!("repository:{repository}:{actions}"),
            login: None,
        })
    }

    /// Sends what `finish` makes of the request, and fails unless the answer is a success.
    /// `target` is a path below the repository, or an address that the registry gave.
    pub async fn send(
        &mut self,
        method: Method,
        target: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> anyhow::Result<Response> {
        let url = self.base.join(target)?;
        http::check_redirect(&self.base, &url)?;
        let request = |this: &Self| {
            let request = finish(this.client.request(method.clone(), url.clone()));
            match &this.login {
                Some(login) if this.is_own(&url) => login.apply(request).send(),
                _ => request.send(),
            }
        };
        let mut response = request(self).await?;
        // Whoever the registry redirects to has no claim to its credentials.
        if response.status() == StatusCode::UNAUTHORIZED && self.is_own(response.url()) {
            let credential = login::stored(aliases(&self.registry).1);
            let refusal = self.refusal(credential.as_ref().err());
            let challenge = response.headers().get(WWW_AUTHENTICATE);
            let challenge = challenge.and_then(|header| header.to_str().ok());
            let authenticator = Authenticator {
                client: &self.client,
                registry: &self.base,
                scope: &self.scope,
                credential: credential.ok(),
            };
            let login = authenticator.answer(challenge.unwrap_or_default()).await?;
            self.login = Some(login.context(refusal.clone())?);
            response = request(self).await?;
            if matches!(response.status().as_u16(), 401 | 403) {
                return Err(failure(response).await.context(refusal));
            }
        }
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(failure(response).await)
        }
    }

    fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    fn refusal(&self, lack: Option<&anyhow::Error>) -> String {
        let registry = &self.registry;
        let why = match lack {
            None => "refused the login in Docker's config".to_owned(),
            Some(lack) => format!("wants a login, and Docker's config gives none ({lack:#})"),
        };
        format!("{registry} {why}. Check the name, or run: docker login {registry}")
    }
}

/// The host that serves a registry, and the name under which Docker keeps its login.
fn aliases(registry: &str) -> (&str, &str) {
    match registry {
        "docker.io" | "index.docker.io" => ("registry-1.docker.io", "https://index.docker.io/v1/"),
        _ => (registry, registry),
    }
}

async fn failure(response: Response) -> anyhow::Error {
    let status = response.status();
    let body = web::body(response, MAX_ERROR_BYTES).await;
    let body: Value = serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default();
    let message = body["errors"][0]["message"].as_str();
    let message = message.map(|it| format!(": {it:?}")).unwrap_or_default();
    let advice = match status {
        StatusCode::NOT_FOUND => ". Check the repository and the tag",
        _ => "",
    };
    anyhow!("the registry answered {status}{message}{advice}")
}
