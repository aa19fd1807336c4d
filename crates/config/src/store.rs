//! The `[store]` table.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Template;
use super::de::checked;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreConfig {
    /// A PostgreSQL database, in place of SQLite. It may hold a password, so it is never shown.
    #[serde(deserialize_with = "url")]
    pub url: Option<Template>,
}

impl StoreConfig {
    pub fn has_scheme(url: &str) -> bool {
        url.starts_with("postgres://") || url.starts_with("postgresql://")
    }
}

fn url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Template>, D::Error> {
    let what = r#"such as "postgres://USER:${secret:NAME}@HOST/DATABASE" or "${env:NAME}""#;
    let text = checked(input, what, |text: String| {
        (StoreConfig::has_scheme(text.trim()) || text.trim().starts_with("${")).then_some(text)
    })?;
    text.parse().map(Some).map_err(Error::custom)
}
