//! What the server tells clients of signing in: its metadata (RFC 9728) and challenges (RFC 6750).

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use cubby_catalog::Snapshot;
use cubby_config::{Callers, Config, OauthConfig};
use cubby_model::Caller;
use cubby_protocol::Request;
use http::StatusCode;
use http::header::WWW_AUTHENTICATE;
use serde_json::json;

use crate::http::PATH;
use crate::http::response::{self, Rejection, Response, Result};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// The server as its provider knows it. Nothing here comes from a request's `Host`, or a token
/// for another server could be passed off as one for this.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub settings: &'a Arc<OauthConfig>,
    pub origin: &'a str,
    config: &'a Config,
}

impl<'a> Resource<'a> {
    pub fn new(config: &'a Config, own_origin: &'a str) -> Option<Self> {
        Some(Self {
            settings: config.oauth.as_ref()?,
            origin: config.http.url.as_deref().unwrap_or(own_origin),
            config,
        })
    }

    pub fn url(self) -> String {
        format!("{}{PATH}", self.origin)
    }

    pub fn audience(self) -> String {
        self.settings.audience.clone().unwrap_or_else(|| self.url())
    }

    pub fn metadata(self) -> Response {
        let mut metadata = json!({
            "resource": self.url(),
            "resource_name": "cubby",
            "authorization_servers": [self.settings.issuer],
            "bearer_methods_supported": ["header"],
        });
        let scopes = self.scopes();
        if !scopes.is_empty() {
            metadata["scopes_supported"] = json!(scopes);
        }
        response::document(&metadata)
    }

    /// Holds a user to `oauth.scopes` and `oauth.callers`.
    pub fn check_entry(self, caller: &Caller) -> Result<()> {
        let Caller::User(user) = caller else {
            return Ok(());
        };
        let OauthConfig {
            scopes, callers, ..
        } = &**self.settings;
        let Some(mut lacking) = scopes_to_pass(callers, caller) else {
            let why = format!("{caller} may not use this server: see oauth.callers in cubby.toml.");
            return Err(Rejection::new(StatusCode::FORBIDDEN, why));
        };
        let missing = scopes.iter().filter(|scope| !user.scopes.contains(*scope));
        lacking.extend(missing.map(String::as_str));
        self.demand(&lacking, &user.scopes)
    }

    /// Asks for a wider token if that would let `request` through. Any other that `callers` keeps
    /// out goes on, and is answered as if its tool or prompt did not exist.
    pub fn check_scopes(self, request: &Request, caller: &Caller, all: &Snapshot) -> Result<()> {
        let (Caller::User(user), Some(name)) = (caller, request.params.name.as_deref()) else {
            return Ok(());
        };
        let lacking = match request.method.as_str() {
            "tools/call" => all.tool(name).map(|it| scopes_to_pass(&it.callers, caller)),
            "prompts/get" => all
                .prompt(name)
                .map(|it| scopes_to_pass(&it.plugin.config.access.plugin, caller)),
            _ => return Ok(()),
        };
        self.demand(&lacking.ok().flatten().unwrap_or_default(), &user.scopes)
    }

    fn demand(self, lacking: &[&str], held: &BTreeSet<String>) -> Result<()> {
        if lacking.is_empty() {
            return Ok(());
        }
        // Some clients ask for just what is named, and would lose what they hold.
        let mut wanted = self.scopes();
        wanted.retain(|scope| lacking.contains(scope) || held.contains(*scope));
        let why = format!("The token lacks the scope {}.", lacking.join(" and "));
        let challenge = self.challenge(r#", error="insufficient_scope""#, wanted);
        Err(Rejection::new(StatusCode::FORBIDDEN, why).header(WWW_AUTHENTICATE, challenge))
    }

    /// All that open something to an MCP client, which never asks for a tool that it can't see.
    /// An approver's scopes are left out, since an agent should not hold them.
    pub fn scopes(self) -> BTreeSet<&'a str> {
        let tables = self.config.plugins.values();
        let lists = tables.flat_map(|table| table.access.lists());
        let named = lists
            .chain(&self.settings.callers)
            .flat_map(Callers::scopes);
        let required = self.settings.scopes.iter().map(String::as_str);
        named.chain(required).collect()
    }

    fn challenge(self, error: &str, scopes: BTreeSet<&str>) -> String {
        let origin = self.origin;
        let mut challenge =
            format!(r#"{BEARER}{error}, resource_metadata="{origin}{METADATA_PATH}{PATH}""#);
        if !scopes.is_empty() {
            challenge += &format!(r#", scope="{}""#, Vec::from_iter(scopes).join(" "));
        }
        challenge
    }
}

const BEARER: &str = r#"Bearer realm="cubby""#;

pub fn no_token(resource: Option<Resource<'_>>, why: impl Display) -> Rejection {
    unauthorized(resource, "", why)
}

pub fn invalid_token(resource: Option<Resource<'_>>, why: impl Display) -> Rejection {
    unauthorized(resource, r#", error="invalid_token""#, why)
}

fn unauthorized(resource: Option<Resource<'_>>, error: &str, why: impl Display) -> Rejection {
    let challenge = match resource {
        Some(resource) => resource.challenge(error, resource.scopes()),
        None => format!("{BEARER}{error}"),
    };
    Rejection::new(StatusCode::UNAUTHORIZED, why).header(WWW_AUTHENTICATE, challenge)
}

/// A scope for each of `lists` that keeps `caller` out. None if no scope would get past one.
fn scopes_to_pass<'l>(
    lists: impl IntoIterator<Item = &'l Callers>,
    caller: &Caller,
) -> Option<Vec<&'l str>> {
    let closed = lists.into_iter().filter(|list| !list.admits(caller));
    closed.map(|list| list.scopes().next()).collect()
}
