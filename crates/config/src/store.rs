//! The `[store]` table.

use super::Template;
use super::reader::{Field, Result, Table};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoreConfig {
    /// A PostgreSQL database, in place of SQLite. It may hold a password, so it is never shown.
    pub url: Option<Template>,
}

impl StoreConfig {
    pub(super) fn read(table: &mut Table<'_>) -> Result<Self> {
        let url = table.get("url", url)?;
        Ok(Self { url })
    }

    pub fn has_scheme(url: &str) -> bool {
        url.starts_with("postgres://") || url.starts_with("postgresql://")
    }
}

fn url(field: Field<'_>) -> Result<Template> {
    let text = field.text()?.trim();
    if StoreConfig::has_scheme(text) || text.starts_with("${") {
        return field.parse();
    }
    Err(field.must_be(r#"such as "postgres://USER:${secret:NAME}@HOST/DATABASE" or "${env:NAME}""#))
}
