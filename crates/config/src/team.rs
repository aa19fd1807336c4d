//! The settings of a server that people share: its address, sign-in and approvers.

use std::path::{Path, PathBuf};

use url::{Position, Url};

use super::callers::is_scope;
use super::path::expand_tilde;
use super::reader::{Field, Result, Table};
use super::{Callers, Template, is_confidential};

/// The `[oauth]` table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OauthConfig {
    /// Exactly as the provider's tokens have it.
    pub issuer: String,
    /// An earlier issuer, whose users' data passes to this one's.
    pub replaces: Option<String>,
    /// None stands for the URL of the MCP endpoint.
    pub audience: Option<String>,
    /// What every token must have.
    pub scopes: Vec<String>,
    pub callers: Option<Callers>,
    pub groups_claim: String,
}

/// The `[approvals]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApprovalsConfig {
    /// With none, callers approve their own calls.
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

pub(super) fn oauth(field: Field<'_>) -> Result<OauthConfig> {
    let (issuer, rest) = field.table(|table| {
        let issuer = table.get("issuer", issuer)?;
        let mut to = OauthConfig {
            issuer: String::new(),
            replaces: table.get("replaces", Field::string)?,
            audience: table.get("audience", Field::string)?,
            scopes: Vec::new(),
            callers: table.get("callers", Callers::read)?,
            groups_claim: "groups".to_owned(),
        };
        table.set("scopes", &mut to.scopes, |f| f.list(scope))?;
        table.set("groups_claim", &mut to.groups_claim, Field::string)?;
        Ok((issuer, to))
    })?;
    let issuer = issuer.ok_or_else(|| field.must_be("a table with an `issuer`"))?;
    Ok(OauthConfig { issuer, ..rest })
}

fn issuer(field: Field<'_>) -> Result<String> {
    match Url::parse(field.text()?) {
        Ok(url) if is_confidential(&url) && url[Position::AfterPath..].is_empty() => field.string(),
        _ => Err(field.must_be(r#"an https URL, such as "https://id.example.com""#)),
    }
}

fn scope(field: Field<'_>) -> Result<String> {
    if is_scope(field.text()?) {
        field.string()
    } else {
        Err(field.must_be("a list with one scope in each entry, without spaces or quotes"))
    }
}

/// An origin. People also paste the address that their clients use.
pub(super) fn public_url(field: Field<'_>) -> Result<String> {
    let is_bare = |url: &Url| {
        matches!(
            url[Position::BeforePath..].trim_end_matches('/'),
            "" | "/mcp"
        )
    };
    match Url::parse(field.text()?) {
        Ok(url) if is_confidential(&url) && is_bare(&url) => Ok(url.origin().ascii_serialization()),
        _ => Err(field.must_be(r#"an https URL with no path, such as "https://mcp.example.com""#)),
    }
}

/// The keys `certificate` and `key`.
pub(super) fn tls(table: &mut Table<'_>, folder: &Path) -> Result<Option<TlsConfig>> {
    let path = |f: Field<'_>| -> Result<_> {
        let path = expand_tilde(Path::new(f.text()?)).map_err(|why| f.fault(why))?;
        Ok(folder.join(path))
    };
    match (table.get("certificate", Ok)?, table.get("key", Ok)?) {
        (None, None) => Ok(None),
        (None, Some(key)) => Err(key.fault("`key` needs a `certificate` beside it")),
        (Some(certificate), key) => Ok(Some(TlsConfig {
            certificate: path(certificate)?,
            key: path(key.unwrap_or(certificate))?,
        })),
    }
}

pub(super) fn approvals(table: &mut Table<'_>) -> Result<ApprovalsConfig> {
    let approvers = |f: Field<'_>| match Callers::read(f)? {
        nobody if nobody.is_empty() => Err(f.must_be("a list of at least one, or left out")),
        approvers => Ok(approvers),
    };
    Ok(ApprovalsConfig {
        approvers: table.get("approvers", approvers)?,
        webhook: table.get("webhook", Field::parse)?,
        values: table.get("values", Field::flag)?.unwrap_or_default(),
    })
}
