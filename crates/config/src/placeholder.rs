//! A key that a plugin holds only as a placeholder, which the host replaces in its requests.

use std::fmt;
use std::str::FromStr;

use cubby_model::Digest;
use http::HeaderName;

use super::{Placement, PluginConfig};

/// Long enough for servers that check a key's length.
const LENGTH: usize = 40;
const MARK: &str = "cubbyplaceholder";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    /// The environment variable that holds it.
    pub variable: String,
    /// How the real key starts, for a server that checks that.
    pub prefix: String,
    /// Where the key may go, beside the headers that are meant for keys.
    pub fields: Vec<KeyField>,
}

impl Placeholder {
    /// It is no secret and never changes, so a snapshot may hold it. No encoding alters its own part.
    pub fn text(&self) -> String {
        let digest = Digest::of(self.variable.as_bytes());
        let unique = &digest.hex()[..LENGTH - MARK.len()];
        format!("{}{MARK}{unique}", self.prefix)
    }
}

impl PluginConfig {
    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.credentials
            .iter()
            .filter_map(|rule| match &rule.place {
                Placement::Variable(placeholder) => Some(placeholder),
                _ => None,
            })
    }
}

/// A named place in a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyField {
    Header(HeaderName),
    Query(String),
    /// A field of a form, or at the top of a JSON object.
    Body(String),
}

#[derive(Debug, thiserror::Error)]
#[error("a field is header:NAME, query:NAME or body:NAME")]
pub struct InvalidKeyField;

impl FromStr for KeyField {
    type Err = InvalidKeyField;

    fn from_str(text: &str) -> Result<Self, InvalidKeyField> {
        match text.split_once(':').filter(|(_, name)| !name.is_empty()) {
            Some(("header", name)) => name.parse().map(Self::Header).or(Err(InvalidKeyField)),
            Some(("query", name)) => Ok(Self::Query(name.to_owned())),
            Some(("body", name)) => Ok(Self::Body(name.to_owned())),
            _ => Err(InvalidKeyField),
        }
    }
}

impl fmt::Display for KeyField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => write!(f, "header:{name}"),
            Self::Query(name) => write!(f, "query:{name}"),
            Self::Body(name) => write!(f, "body:{name}"),
        }
    }
}
