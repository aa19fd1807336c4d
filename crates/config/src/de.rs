//! What `deserialize_with` names in more than one table.
//!
//! A function that gives any `T: From<_>` serves both a setting and an `Option` of it. An item of
//! a list is read as a newtype, for which `toml` gives the item's place instead of the list's.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Unexpected, Visitor};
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

/// A derived struct by itself would also take a list, so that `audit = [false]` would load.
#[derive(Default)]
pub struct Table<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Table(PhantomData)).map(Self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Table<PhantomData<T>> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries))
    }
}

pub fn table<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<T, D::Error> {
    Table::deserialize(input).map(|table| table.0)
}
