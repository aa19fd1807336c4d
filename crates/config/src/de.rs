//! What `deserialize_with` names in more than one table.
//!
//! A function that gives any `T: From<_>` serves both a setting and an `Option` of it. An item of
//! a list is read as a newtype, for which `toml` gives the item's place instead of the list's.

use std::fmt::Display;
use std::str::FromStr;

use cubby_model::de::OnlyMap;
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer};

/// Reads a `Raw`, and gives what `check` makes of it. `what` goes on from "must be".
pub fn checked<'de, D: Deserializer<'de>, Raw: Deserialize<'de>, T>(
    input: D,
    what: &str,
    check: impl FnOnce(Raw) -> Option<T>,
) -> Result<T, D::Error> {
    let value = Raw::deserialize(input).ok().and_then(check);
    value.ok_or_else(|| must_be(what))
}

pub fn must_be<E: Error>(what: &str) -> E {
    E::invalid_value(Unexpected::Other("value"), &what)
}

#[derive(Deserialize)]
#[serde(bound = "T: FromStr<Err: Display>")]
pub struct Parsed<T>(#[serde(deserialize_with = "parsed")] pub T);

pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<T, D::Error> {
    String::deserialize(input)?.parse().map_err(Error::custom)
}

pub fn table<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<T, D::Error> {
    OnlyMap::deserialize(input).map(|table| table.0)
}
