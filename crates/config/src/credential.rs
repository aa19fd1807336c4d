//! A `[[plugins.NAME.credentials]]` table.

use http::HeaderName;
use serde::Deserialize;

use super::de::parsed;
use super::{Origin, Scheme, Template};

/// A value that the host adds to a plugin's requests to one origin. It grants nothing by itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Table")]
pub struct CredentialRule {
    pub net: Origin,
    pub place: Placement,
    pub value: Template,
}

/// Where in a request a credential goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Header(HeaderName),
    Query(String),
    /// `Authorization: Basic`, from a value of the form `user:password`.
    Basic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(deserialize_with = "parsed")]
    net: Origin,
    header: Option<String>,
    query: Option<String>,
    #[serde(default)]
    basic: bool,
    value: Template,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidCredential {
    #[error("a credential goes in an HTTP request, so its `net` can't be tcp://")]
    Tcp,
    #[error("`header` takes the name alone, such as \"Authorization\"; the rest goes in `value`")]
    Header(#[from] http::header::InvalidHeaderName),
    #[error("a credential needs one of `header`, `query` and `basic = true`")]
    Place,
}

impl TryFrom<Table> for CredentialRule {
    type Error = InvalidCredential;

    fn try_from(table: Table) -> Result<Self, InvalidCredential> {
        let Table { net, value, .. } = table;
        let place = match (table.header, table.query, table.basic) {
            _ if net.scheme == Scheme::Tcp => return Err(InvalidCredential::Tcp),
            (Some(name), None, false) => Placement::Header(name.parse()?),
            (None, Some(name), false) if !name.is_empty() => Placement::Query(name),
            (None, None, true) => Placement::Basic,
            _ => return Err(InvalidCredential::Place),
        };
        Ok(Self { net, place, value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_names_one_origin_and_one_place() {
        for (keys, complaint) in [
            ("net = '*.a.test'\nbasic = true", "without *"),
            ("net = 'tcp://a.test:1'\nbasic = true", "can't be tcp://"),
            ("net = 'a.test'", "needs one of"),
            ("net = 'a.test'\nheader = 'a'\nquery = 'b'", "needs one of"),
            ("net = 'a.test'\nheader = 'Key: x'", "the name alone"),
        ] {
            let error = toml::from_str::<CredentialRule>(&format!("value = 'v'\n{keys}"));
            assert!(error.unwrap_err().message().contains(complaint), "{keys}");
        }
    }
}
