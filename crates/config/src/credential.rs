//! A `[[plugins.NAME.credentials]]` table.

use http::HeaderName;
use serde::Deserialize;

use super::de::{Parsed, parsed};
use super::template::is_variable;
use super::{KeyField, Origin, Placeholder, Scheme, Template};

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
    /// Where the plugin itself puts the placeholder, if a key may go there.
    Variable(Placeholder),
}

impl Placement {
    /// Whether a credential here replaces one at `other`.
    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Variable(one), Self::Variable(other)) => one.variable == other.variable,
            _ => self == other,
        }
    }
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
    variable: Option<String>,
    #[serde(default)]
    prefix: String,
    #[serde(default)]
    fields: Vec<Parsed<KeyField>>,
    value: Template,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidCredential {
    #[error("a credential goes in an HTTP request, so its `net` can't be tcp://")]
    Tcp,
    #[error("`header` takes the name alone, such as \"Authorization\"; the rest goes in `value`")]
    Header(#[from] http::header::InvalidHeaderName),
    #[error("a credential needs one of `header`, `query`, `variable` and `basic = true`")]
    Place,
    #[error("`variable` takes a name of ASCII letters, digits and `_`")]
    Variable,
    #[error("`prefix` takes ASCII letters, digits, `-`, `_` and `.`")]
    Prefix,
    #[error("`prefix` and `fields` go with `variable`")]
    NoVariable,
}

impl TryFrom<Table> for CredentialRule {
    type Error = InvalidCredential;

    fn try_from(table: Table) -> Result<Self, InvalidCredential> {
        let Table { net, value, .. } = table;
        let is_unreserved = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let place = match (table.header, table.query, table.basic, table.variable) {
            _ if net.scheme == Scheme::Tcp => return Err(InvalidCredential::Tcp),
            _ if !table.prefix.chars().all(is_unreserved) => return Err(InvalidCredential::Prefix),
            (.., Some(name)) if !is_variable(&name) => return Err(InvalidCredential::Variable),
            (None, None, false, Some(variable)) => Placement::Variable(Placeholder {
                variable,
                prefix: table.prefix,
                fields: table.fields.into_iter().map(|field| field.0).collect(),
            }),
            (.., None) if !(table.prefix.is_empty() && table.fields.is_empty()) => {
                return Err(InvalidCredential::NoVariable);
            }
            (Some(name), None, false, None) => Placement::Header(name.parse()?),
            (None, Some(name), false, None) if !name.is_empty() => Placement::Query(name),
            (None, None, true, None) => Placement::Basic,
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
            ("net = 'a.test'\nvariable = 'A=B'", "`variable` takes"),
            (
                "net = 'a.test'\nvariable = 'A'\nprefix = 'a b'",
                "`prefix` takes",
            ),
            (
                "net = 'a.test'\nvariable = 'A'\nfields = ['path:a']",
                "header:NAME",
            ),
            (
                "net = 'a.test'\nbasic = true\nfields = ['body:a']",
                "go with `variable`",
            ),
        ] {
            let error = toml::from_str::<CredentialRule>(&format!("value = 'v'\n{keys}"));
            assert!(error.unwrap_err().message().contains(complaint), "{keys}");
        }
    }
}
