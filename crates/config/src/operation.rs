//! The settings for running a shared server: metrics, draining and the result cache.

use std::collections::BTreeMap;
use std::time::Duration;

use super::reader::{Field, Result, Table};
use super::units::duration;

/// Keys of the `[http]` table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    pub metrics: MetricsReaders,
    /// How long new calls are still taken once readiness fails.
    pub drain_delay: Duration,
    /// How long calls and tasks then have to finish.
    pub drain_timeout: Duration,
}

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

impl Default for Operation {
    fn default() -> Self {
        Self {
            metrics: MetricsReaders::Tokens(vec![MetricsReaders::SCRAPER.to_owned()]),
            drain_delay: Duration::ZERO,
            // Kubernetes kills after 30 s.
            drain_timeout: Duration::from_secs(20),
        }
    }
}

pub(super) fn operation(table: &mut Table<'_>) -> Result<Operation> {
    let mut to = Operation::default();
    table.set("metrics", &mut to.metrics, |f| match f.as_text() {
        Some("public") => Ok(MetricsReaders::Anyone),
        Some(_) => Err(f.must_be(r#""public", or a list of the names of tokens"#)),
        None => f.list(Field::string).map(MetricsReaders::Tokens),
    })?;
    table.set("drain_delay", &mut to.drain_delay, duration)?;
    table.set("drain_timeout", &mut to.drain_timeout, duration)?;
    Ok(to)
}

pub(super) fn cache(field: Field<'_>) -> Result<Cache> {
    if field.as_text().is_some() {
        return duration(field).map(Cache::All);
    }
    let tools = match field.entries() {
        Ok(tools) => tools,
        Err(_) if field.flag().is_ok_and(|is_on| !is_on) => Vec::new(),
        Err(_) => {
            let forms = r#"a duration such as "30s", a table of them by tool, or false"#;
            return Err(field.must_be(forms));
        }
    };
    let lifetime = |f: Field<'_>| Ok((f.key.to_owned(), duration(f)?));
    let lifetimes: Result<_> = tools.into_iter().map(lifetime).collect();
    lifetimes.map(Cache::Tools)
}
