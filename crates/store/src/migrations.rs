//! A database's format is the number of migrations that it has had.

use std::fmt::Display;

use super::{Error, Result};

/// Scripts in the order in which they run. One that was released never changes.
pub type Migrations = &'static [&'static str];

/// Those of `all` that a `database` of this `format` has yet to have.
pub fn pending(all: Migrations, format: u32, database: impl Display) -> Result<Migrations> {
    all.get(format as usize..).ok_or_else(|| {
        Error::Unavailable(format!(
            "{database} has format {format}, and this cubby knows up to {}: upgrade cubby",
            all.len()
        ))
    })
}
