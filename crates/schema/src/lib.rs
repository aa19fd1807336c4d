//! JSON Schema. A schema comes from a plugin, so it can make the host neither fetch anything nor
//! work without bound.

mod bounds;
mod coercion;
mod complaint;
mod encoded;
mod full;
mod metered;
mod plain;
mod strict;
pub mod unknown;
mod walk;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::OnceLock;

use serde_json::Value;
use serde_json::value::RawValue;

use self::coercion::Changes;
use self::full::Full;
pub use self::plain::EXACT;
use self::plain::Plain;
pub use self::strict::parse;

pub struct Schema {
    source: Value,
    plain: Option<Plain>,
    /// Built when first needed: the library checks every schema against its meta-schema, which
    /// alone takes longer than starting the server.
    full: OnceLock<Result<Full, String>>,
}

impl Schema {
    const MAX_BYTES: usize = 256 << 10;

    /// Says why `schema` can't be used, if there is any reason. Slow, so for a plugin's first load.
    pub fn vet(schema: &RawValue) -> Result<(), String> {
        Self::compile(schema)?.full().map(drop)
    }

    /// Quick. A fault that only [`Schema::vet`] finds would show when a value is checked.
    pub fn compile(schema: &RawValue) -> Result<Self, String> {
        if schema.get().len() > Self::MAX_BYTES {
            return Err(format!("the schema is over {} KiB", Self::MAX_BYTES >> 10));
        }
        let source = parse(schema).map_err(|error| format!("the schema is unreadable: {error}"))?;
        Ok(Self {
            plain: Plain::of(&source),
            source,
            full: OnceLock::new(),
        })
    }

    /// Says which field does not fit, and why.
    pub fn check(&self, json: &RawValue) -> Result<(), String> {
        if self.plain.as_ref().is_some_and(|plain| plain.accepts(json)) {
            return Ok(());
        }
        self.full()?
            .check(&self.source, &parse(json)?, json.get().len())
    }

    /// As [`Self::check`], for a model's arguments: what can have only one meaning is converted.
    pub fn coerce<'a>(&self, json: &'a RawValue) -> Result<Cow<'a, RawValue>, String> {
        if self.plain.as_ref().is_some_and(|plain| plain.accepts(json)) {
            return Ok(Cow::Borrowed(json));
        }
        let value = parse(json)?;
        let checked = self.full()?.check(&self.source, &value, json.get().len());
        let changes = match checked {
            Ok(()) if !coercion::has_whole_float(&value) => return Ok(Cow::Borrowed(json)),
            Ok(()) => Changes::Spelling,
            Err(_) => Changes::Types,
        };
        drop(value);
        match coercion::apply(&self.source, json, changes) {
            Some(coerced) => self.check(&coerced).map(|()| Cow::Owned(coerced)),
            None => checked.map(|()| Cow::Borrowed(json)),
        }
    }

    /// The strings in `json` that it declares to be base64.
    pub fn base64_strings(&self, json: &RawValue) -> HashSet<String> {
        let value = parse(json).unwrap_or_default();
        encoded::base64_strings(&self.source, value, json.get().len())
    }

    /// Whether the object that it describes has this property.
    pub fn names(&self, property: &str) -> bool {
        self.source["properties"].get(property).is_some()
    }

    fn full(&self) -> Result<&Full, String> {
        let full = self.full.get_or_init(|| Full::new(&self.source));
        full.as_ref().map_err(String::clone)
    }
}

#[cfg(test)]
mod tests;
