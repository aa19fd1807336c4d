//! A `[plugins.NAME.account]` table, and `[accounts]`.

use std::fmt;

use serde::Deserialize;
use toml_edit::{Array, Item, value};

use super::reader::{Field, Result, Table};
use super::{Endpoint, Origin, Template};

/// Each caller's own account, whose token the host adds to a plugin's requests to one origin.
/// It grants nothing by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountRule {
    pub net: Origin,
    pub service: OAuthService,
    pub client: OAuthClient,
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
}

/// cubby, as it is registered with a service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuthClient {
    pub id: Template,
    pub secret: Option<Template>,
    /// Whether the secret goes in the form, for a service that does not take Basic authentication.
    pub posts_secret: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

pub(super) fn accounts(table: &mut Table<'_>) -> Result<AccountsConfig> {
    let key = |field: Field<'_>| match field.parse::<Template>()? {
        key if key.is_literal() => Err(field.must_be("`${secret:NAME}` or `${env:NAME}`")),
        key => Ok(key),
    };
    Ok(AccountsConfig {
        key: table.get("key", key)?,
        client: client(table)?,
    })
}

pub(super) fn account(field: Field<'_>) -> Result<AccountRule> {
    let net = |field: Field<'_>| match field.parse::<Origin>()? {
        net if net.is_confidential() => Ok(net),
        _ => Err(field.must_be("an HTTPS origin, or http:// on loopback")),
    };
    // An unknown key is the likelier slip, so the table is read whole before any is missed.
    let (net, authorization_url, token_url, revocation_url, scopes, resource, client) = field
        .table(|table| {
            Ok((
                table.get("net", net)?,
                table.get("authorization_url", Field::parse)?,
                table.get("token_url", Field::parse)?,
                table.get("revocation_url", Field::parse)?,
                table.get("scopes", |f| f.list(Field::string))?,
                table.get("resource", Field::string)?,
                client(table)?,
            ))
        })?;
    let lacks = |key| field.fault(format_args!("an account needs `{key}`"));
    Ok(AccountRule {
        net: net.ok_or_else(|| lacks("net"))?,
        service: OAuthService {
            authorization_url: authorization_url.ok_or_else(|| lacks("authorization_url"))?,
            token_url: token_url.ok_or_else(|| lacks("token_url"))?,
            revocation_url,
            scopes: scopes.unwrap_or_default(),
            resource,
        },
        client: client.ok_or_else(|| lacks("client_id"))?,
    })
}

fn client(table: &mut Table<'_>) -> Result<Option<OAuthClient>> {
    let id = table.get("client_id", Field::parse)?;
    let secret = table.get("client_secret", Field::parse)?;
    let ways = [("basic", false), ("post", true)];
    let posts_secret = table.get("client_auth", |f| f.one_of(&ways))?;
    Ok(id.map(|id| OAuthClient {
        id,
        secret,
        posts_secret: posts_secret.unwrap_or_default(),
    }))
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
