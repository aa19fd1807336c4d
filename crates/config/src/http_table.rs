//! The `[http]` table as it is written.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use url::{Position, Url};

use super::de::checked;
use super::error::ParseError;
use super::path::expand_tilde;
use super::units::{count, duration};
use super::{HttpConfig, MetricsReaders, TlsConfig, is_confidential};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpTable {
    #[serde(deserialize_with = "public_url")]
    url: Option<String>,
    certificate: Option<PemFile>,
    key: Option<Spanned<PemFile>>,
    origins: Vec<WebOrigin>,
    hosts: Vec<Host>,
    #[serde(deserialize_with = "count::<_, _, 1, 10_000_000>")]
    sessions: Option<u32>,
    metrics: Option<MetricsReaders>,
    #[serde(deserialize_with = "duration")]
    drain_delay: Duration,
    #[serde(deserialize_with = "duration")]
    drain_timeout: Option<Duration>,
}

impl HttpTable {
    /// Relative paths start from `folder`.
    pub fn into_config(self, folder: &Path) -> Result<HttpConfig, ParseError> {
        if let (None, Some(key)) = (&self.certificate, &self.key) {
            return Err(ParseError::at(
                key,
                "`http.key` needs a `certificate` beside it",
            ));
        }
        let (default, key) = (HttpConfig::default(), self.key.map(Spanned::into_inner));
        Ok(HttpConfig {
            url: self.url,
            tls: self.certificate.map(|certificate| TlsConfig {
                certificate: folder.join(&certificate.0),
                key: folder.join(key.unwrap_or(certificate).0),
            }),
            origins: self.origins.into_iter().map(|origin| origin.0).collect(),
            hosts: self.hosts.into_iter().map(|host| host.0).collect(),
            sessions: self.sessions.unwrap_or(default.sessions),
            metrics: self.metrics.unwrap_or(default.metrics),
            drain_delay: self.drain_delay,
            drain_timeout: self.drain_timeout.unwrap_or(default.drain_timeout),
        })
    }
}

/// An origin. People also paste the address that their clients use.
fn public_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let what = r#"an https URL with no path, such as "https://mcp.example.com""#;
    checked(input, what, |text: String| {
        let url = Url::parse(&text).ok().filter(is_confidential)?;
        let path = url[Position::BeforePath..].trim_end_matches('/');
        matches!(path, "" | "/mcp").then(|| Some(url.origin().ascii_serialization()))
    })
}

#[derive(Deserialize)]
struct PemFile(#[serde(deserialize_with = "path")] PathBuf);

fn path<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
    expand_tilde(Path::new(&String::deserialize(input)?)).map_err(Error::custom)
}

/// As a browser sends it.
#[derive(Deserialize)]
struct WebOrigin(#[serde(deserialize_with = "web_origin")] String);

fn web_origin<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let what = r#"exact origins, such as "https://app.example.com""#;
    checked(input, what, |text: String| {
        let url = Url::parse(&text).ok()?;
        let is_bare = !url.host_str()?.contains('*')
            && url.username().is_empty()
            && matches!(&url[Position::BeforePath..], "" | "/");
        is_bare.then(|| url[..Position::BeforePath].to_owned())
    })
}

#[derive(Deserialize)]
struct Host(#[serde(deserialize_with = "host")] String);

fn host<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let what = r#"exact names with no scheme, such as "mcp.example.com""#;
    checked(input, what, |text: String| {
        text.parse::<http::uri::Authority>().ok()?;
        (!text.contains(['*', '@'])).then(|| text.to_ascii_lowercase())
    })
}
