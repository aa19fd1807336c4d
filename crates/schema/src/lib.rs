//! JSON Schema. A schema comes from a plugin, so it can make the host neither fetch anything nor
//! work without bound.

mod bounds;
mod coercion;
mod complaint;
mod encoded;
mod error;
mod metered;
mod size;
mod strict;
pub mod unknown;
mod walk;

use std::borrow::Cow;
use std::collections::HashSet;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;
use serde_json::value::RawValue;

use self::bounds::PatternCost;
use self::coercion::Changes;
pub use self::coercion::EXACT;
pub use self::error::{SchemaError, ValueError};
use self::metered::{Metered, Watched};
pub use self::size::footprint;
pub use self::strict::parse;

const MAX_COMPILED_PATTERN_BYTES: usize = 1 << 20;

pub struct Schema {
    source: Value,
    validator: Validator<Metered>,
    patterns: PatternCost,
}

impl Schema {
    /// The first in a process is slow, since the library then compiles the meta-schema.
    pub fn compile(schema: &RawValue) -> Result<Self, SchemaError> {
        if schema.get().len() > bounds::MAX_BYTES {
            return Err(SchemaError::TooLarge);
        }
        let source = parse(schema).map_err(SchemaError::Unreadable)?;
        let patterns = bounds::measure(&source)?;
        let validator = jsonschema::options_for::<Metered>()
            .offline()
            // `format` is a hint to the model, in old drafts as it is in the newest.
            .should_validate_formats(false)
            .with_pattern_options(
                PatternOptions::regex()
                    .size_limit(MAX_COMPILED_PATTERN_BYTES)
                    .dfa_size_limit(MAX_COMPILED_PATTERN_BYTES),
            )
            .build(&source)
            .map_err(|error| SchemaError::Invalid(complaint::about_schema(&error)))?;
        Ok(Self {
            source,
            validator,
            patterns,
        })
    }

    pub fn check(&self, json: &RawValue) -> Result<(), ValueError> {
        self.validate(&parse(json)?, json.get().len())
    }

    /// As [`Self::check`], for a model's arguments: what can have only one meaning is converted.
    pub fn coerce<'a>(&self, json: &'a RawValue) -> Result<Cow<'a, RawValue>, ValueError> {
        let value = parse(json)?;
        let checked = self.validate(&value, json.get().len());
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

    /// `bytes` is the length of the value's text.
    fn validate(&self, value: &Value, bytes: usize) -> Result<(), ValueError> {
        metered::within(bytes, self.patterns, || {
            if self.validator.is_valid(Watched(value)) {
                return Ok(());
            }
            metered::allow_errors_about(value);
            let complaint = match self.validator.validate(Watched(value)) {
                Err(error) => complaint::about_value(&error, &self.source, value),
                Ok(()) => "it does not fit the schema".to_owned(),
            };
            Err(ValueError::Mismatch(complaint))
        })
        .unwrap_or(Err(ValueError::TooMuchWork))
    }
}

#[cfg(test)]
mod tests;
