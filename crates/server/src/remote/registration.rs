//! Registers cubby as a client of an authorization server, by RFC 7591.

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::discovery::AuthorizationServer;

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
const PUBLIC: &str = "none";

pub struct Registered {
    pub id: String,
    pub secret: Option<String>,
    pub posts_secret: bool,
}

#[derive(Deserialize)]
struct Reply {
    client_id: String,
    client_secret: Option<String>,
    token_endpoint_auth_method: Option<String>,
}

impl AuthorizationServer {
    pub fn registers_clients(&self) -> bool {
        self.registration_url.is_some()
    }

    /// Whether a client's secret has to go in the form.
    pub fn wants_secret_posted(&self) -> bool {
        self.takes(POST) && !self.takes(BASIC)
    }

    fn takes(&self, method: &str) -> bool {
        self.auth_methods.iter().any(|it| it == method)
    }

    /// A client may later ask only for the scopes that it registered, and a call may come to need
    /// any of them. Registering a scope grants nothing, but a service may reserve some.
    pub async fn register(&self, redirects: &[String]) -> anyhow::Result<Registered> {
        let needed = &self.service.scopes;
        let others = self.scopes.iter().filter(|it| !needed.contains(it));
        let all = Vec::from_iter(needed.iter().chain(others).cloned());
        if !needed.is_empty()
            && all.len() > needed.len()
            && let Ok(registered) = self.register_with(redirects, &all).await
        {
            return Ok(registered);
        }
        self.register_with(redirects, needed).await
    }

    async fn register_with(
        &self,
        redirects: &[String],
        scopes: &[String],
    ) -> anyhow::Result<Registered> {
        let url = self
            .registration_url
            .as_ref()
            .context("it registers no clients")?;
        let mut methods = [PUBLIC, BASIC, POST].into_iter();
        let method = methods.find(|it| self.takes(it)).unwrap_or(PUBLIC);
        let mut client = json!({
            "client_name": "cubby",
            "application_type": "native",
            "redirect_uris": redirects,
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if !scopes.is_empty() {
            client["scope"] = scopes.join(" ").into();
        }
        let (status, body) = self.fetcher.send(url, Some(client.to_string())).await?;
        let Some(reply) = serde_json::from_slice::<Reply>(&body)
            .ok()
            .filter(|_| status.is_success())
        else {
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            let why = reply["error_description"]
                .as_str()
                .or(reply["error"].as_str());
            bail!(
                "{} refused to register cubby, with the status {status}: {:.300}",
                url.origin,
                why.unwrap_or("it gave no reason")
            );
        };
        let method = reply
            .token_endpoint_auth_method
            .as_deref()
            .unwrap_or(method);
        Ok(Registered {
            id: reply.client_id,
            secret: reply
                .client_secret
                .filter(|secret| method != PUBLIC && !secret.is_empty()),
            posts_secret: method == POST,
        })
    }
}
