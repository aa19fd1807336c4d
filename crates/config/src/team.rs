//! The settings of a server that people share: its address, sign-in and approvers.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use url::{Position, Url};

use super::callers::is_scope;
use super::de::{checked, must_be};
use super::{Callers, Template, is_confidential};

/// The `[oauth]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OauthConfig {
    /// Exactly as the provider's tokens have it.
    #[serde(deserialize_with = "issuer")]
    pub issuer: String,
    /// An earlier issuer, whose users' data passes to this one's.
    pub replaces: Option<String>,
    /// None stands for the URL of the MCP endpoint.
    pub audience: Option<String>,
    /// What every token must have.
    #[serde(default, deserialize_with = "scopes")]
    pub scopes: Vec<String>,
    pub callers: Option<Callers>,
    #[serde(default = "groups_claim")]
    pub groups_claim: String,
}

/// The `[approvals]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalsConfig {
    /// With none, callers approve their own calls.
    #[serde(deserialize_with = "approvers")]
    pub approvers: Option<Callers>,
    pub webhook: Option<Template>,
    /// Whether the webhook gets a call's arguments.
    pub values: bool,
}

/// PEM files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TlsConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

fn groups_claim() -> String {
    "groups".to_owned()
}

fn issuer<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let what = r#"an https URL, such as "https://id.example.com""#;
    checked(input, what, |text: String| {
        let url = Url::parse(&text).ok().filter(is_confidential)?;
        url[Position::AfterPath..].is_empty().then_some(text)
    })
}

fn scopes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let what = "a list with one scope in each entry, without spaces or quotes";
    checked(input, what, |scopes: Vec<String>| {
        scopes.iter().all(|it| is_scope(it)).then_some(scopes)
    })
}

fn approvers<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Callers>, D::Error> {
    match Callers::deserialize(input)? {
        nobody if nobody.is_empty() => Err(must_be("a list of at least one, or left out")),
        approvers => Ok(Some(approvers)),
    }
}
