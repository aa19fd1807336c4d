//! A `[plugins.NAME.account]` table, and `[accounts]`.

use std::fmt;

use serde::{Deserialize, Deserializer};
use toml_edit::{Array, Item, value};

use super::de::{must_be, parsed};
use super::{Endpoint, Origin, Template};

/// Each caller's own account, whose token the host adds to a plugin's requests to one origin.
/// It grants nothing by itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "AccountTable")]
pub struct AccountRule {
    pub net: Origin,
    pub service: OAuthService,
    pub client: OAuthClient,
    /// The loopback port that the client is registered with.
    pub port: Option<u16>,
}

/// A plugin that needs an account describes its service with the same keys.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct OAuthService {
    pub authorization_url: Endpoint,
    pub token_url: Endpoint,
    pub revocation_url: Option<Endpoint>,
    #[serde(default)]
    pub scopes: Vec<String>,
    /// What the token is for, as in RFC 8707.
    pub resource: Option<String>,
    /// An answer to a sign-in that names another issuer is refused, as in RFC 9207.
    pub issuer: Option<String>,
    /// Whether one that names no issuer is refused too.
    #[serde(default)]
    pub sends_issuer: bool,
}

/// cubby, as it is registered with a service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuthClient {
    pub id: Template,
    pub secret: Option<Template>,
    /// Whether the secret goes in the form, for a service that does not take Basic authentication.
    pub posts_secret: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "AccountsTable")]
pub struct AccountsConfig {
    /// What seals the tokens. By default, a file in the data folder.
    pub key: Option<Template>,
    /// Signs a browser in at the team's own provider.
    pub client: Option<OAuthClient>,
}

impl OAuthClient {
    pub(super) fn templates(&self) -> [Option<&Template>; 2] {
        [Some(&self.id), self.secret.as_ref()]
    }
}

impl OAuthService {
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        let required = [&self.authorization_url, &self.token_url];
        required.into_iter().chain(&self.revocation_url)
    }

    pub fn origins(&self) -> Vec<String> {
        let mut origins = Vec::from_iter(self.endpoints().map(|it| it.origin.to_string()));
        origins.dedup();
        origins
    }
}

/// All that a person who agrees to it has to know: who gets to see tokens, and what they allow.
impl fmt::Display for OAuthService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "through {}", self.origins().join(" and "))?;
        if !self.scopes.is_empty() {
            write!(f, ", for {}", self.scopes.join(" "))?;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AccountsTable {
    #[serde(default, deserialize_with = "sealing_key")]
    key: Option<Template>,
    client_id: Option<Template>,
    client_secret: Option<Template>,
    client_auth: Option<ClientAuth>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AccountTable {
    #[serde(deserialize_with = "confidential")]
    net: Origin,
    authorization_url: Endpoint,
    token_url: Endpoint,
    revocation_url: Option<Endpoint>,
    #[serde(default)]
    scopes: Vec<String>,
    resource: Option<String>,
    issuer: Option<String>,
    #[serde(default)]
    sends_issuer: bool,
    port: Option<u16>,
    client_id: Template,
    client_secret: Option<Template>,
    client_auth: Option<ClientAuth>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ClientAuth {
    Basic,
    Post,
}

fn sealing_key<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Template>, D::Error> {
    match Template::deserialize(input)? {
        key if key.is_literal() => Err(must_be("`${secret:NAME}` or `${env:NAME}`")),
        key => Ok(Some(key)),
    }
}

fn confidential<'de, D: Deserializer<'de>>(input: D) -> Result<Origin, D::Error> {
    let net = Some(parsed(input)?).filter(Origin::is_confidential);
    net.ok_or_else(|| must_be("an HTTPS origin, or http:// on loopback"))
}

impl From<AccountsTable> for AccountsConfig {
    fn from(table: AccountsTable) -> Self {
        Self {
            key: table.key,
            client: table.client_id.map(|id| OAuthClient {
                id,
                secret: table.client_secret,
                posts_secret: table.client_auth == Some(ClientAuth::Post),
            }),
        }
    }
}

impl From<AccountTable> for AccountRule {
    fn from(table: AccountTable) -> Self {
        Self {
            net: table.net,
            service: OAuthService {
                authorization_url: table.authorization_url,
                token_url: table.token_url,
                revocation_url: table.revocation_url,
                scopes: table.scopes,
                resource: table.resource,
                issuer: table.issuer,
                sends_issuer: table.sends_issuer,
            },
            port: table.port,
            client: OAuthClient {
                id: table.client_id,
                secret: table.client_secret,
                posts_secret: table.client_auth == Some(ClientAuth::Post),
            },
        }
    }
}

impl AccountRule {
    pub(super) fn to_table(&self) -> toml_edit::Table {
        fn text(text: impl ToString) -> Item {
            value(text.to_string())
        }
        let (service, client) = (&self.service, &self.client);
        let keys = [
            ("net", Some(text(&self.net))),
            ("authorization_url", Some(text(&service.authorization_url))),
            ("token_url", Some(text(&service.token_url))),
            ("revocation_url", service.revocation_url.as_ref().map(text)),
            ("scopes", Some(value(Array::from_iter(&service.scopes)))),
            ("resource", service.resource.as_ref().map(text)),
            ("issuer", service.issuer.as_ref().map(text)),
            ("sends_issuer", service.sends_issuer.then(|| value(true))),
            ("port", self.port.map(|port| value(i64::from(port)))),
            ("client_id", Some(text(&client.id))),
            ("client_secret", client.secret.as_ref().map(text)),
            ("client_auth", client.posts_secret.then(|| text("post"))),
        ];
        let present = keys
            .into_iter()
            .filter_map(|(key, item)| Some((key, item?)));
        present.collect()
    }
}
