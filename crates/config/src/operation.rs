//! The settings for running a shared server: metrics and the result cache.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use toml::Value;

use super::de::checked;
use super::units::parse_duration;

/// Who may read `/metrics`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetricsReaders {
    Anyone,
    /// The holders of tokens with these names.
    Tokens(Vec<String>),
}

impl MetricsReaders {
    /// The name of the token that reads them by default, and opens no MCP.
    pub const SCRAPER: &str = "metrics";
}

/// A plugin's `cache`: how long results of its tools that read are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cache {
    All(Duration),
    /// By the plugin's own names for them.
    Tools(BTreeMap<String, Duration>),
}

impl<'de> Deserialize<'de> for MetricsReaders {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let what = r#""public", or a list of the names of tokens"#;
        checked(input, what, |value: Value| match value.as_str() {
            Some("public") => Some(Self::Anyone),
            _ => value.try_into().ok().map(Self::Tokens),
        })
    }
}

impl<'de> Deserialize<'de> for Cache {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let what = r#"a duration from "1ms" to "365d", a table of them by tool, or false"#;
        let lifetime = |(tool, value): (_, Value)| Some((tool, parse_duration(value.as_str()?)?));
        checked(input, what, |value| match value {
            Value::Boolean(false) => Some(Self::Tools(BTreeMap::new())),
            Value::Table(tools) => {
                Option::from_iter(tools.into_iter().map(lifetime)).map(Self::Tools)
            }
            other => parse_duration(other.as_str()?).map(Self::All),
        })
    }
}
