//! All of JSON Schema, by the `jsonschema` library.

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use super::bounds::{self, PatternCost};
use super::complaint;
use super::metered::{self, Metered, Watched};

const MAX_COMPILED_PATTERN_BYTES: usize = 1 << 20;

/// A check may take these steps, and more for each byte of the value, up to a most.
const BASE_STEPS: u64 = 2 << 20;
const STEPS_PER_BYTE: u64 = 16;
const MAX_STEPS: u64 = 64 << 20;

pub struct Full {
    validator: Validator<Metered>,
    patterns: PatternCost,
}

impl Full {
    pub fn new(schema: &Value) -> Result<Self, String> {
        let patterns = bounds::measure(schema)?;
        let validator = jsonschema::options_for::<Metered>()
            .offline()
            // `format` is a hint to the model, in old drafts as it is in the newest.
            .should_validate_formats(false)
            .with_pattern_options(
                PatternOptions::regex()
                    .size_limit(MAX_COMPILED_PATTERN_BYTES)
                    .dfa_size_limit(MAX_COMPILED_PATTERN_BYTES),
            )
            .build(schema)
            .map_err(|error| complaint::about_schema(&error))?;
        Ok(Self {
            validator,
            patterns,
        })
    }

    /// `schema` is the one that this was made of, and `bytes` is the length of the value's text.
    pub fn check(&self, schema: &Value, value: &Value, bytes: usize) -> Result<(), String> {
        let steps = MAX_STEPS.min(BASE_STEPS + STEPS_PER_BYTE * bytes as u64);
        let check = || {
            if self.validator.is_valid(Watched(value)) {
                return Ok(());
            }
            let outcome = self.validator.validate(Watched(value));
            outcome.map_err(|error| complaint::about_value(&error, schema, value))
        };
        metered::within(steps, self.patterns, check)
            .unwrap_or_else(|| Err("it takes too much work to check against the schema".to_owned()))
    }
}
