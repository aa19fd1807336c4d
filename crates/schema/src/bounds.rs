//! What a schema may cost, judged from its text alone.

use regex_syntax::hir::{Hir, HirKind};
use serde_json::Value;

use super::SchemaError;

pub const MAX_BYTES: usize = 256 << 10;
pub const MAX_DEPTH: u32 = 64;
pub const MAX_PATTERNS: u32 = 128;

/// The validator recurses through these without looking at the value, where the meter can't see
/// it. A chain passes each at most once, so their number bounds its stack.
const COMBINATORS: [&str; 10] = [
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "dependencies",
    "dependentSchemas",
];
pub const MAX_COMBINATORS: u32 = 512;

/// Taken for a pattern in syntax that only the validator reads, such as a lookahead.
const UNKNOWN_STATES: u64 = 16 << 10;

/// How many states of regular expressions one byte can keep alive.
#[derive(Clone, Copy, Default)]
pub struct PatternCost {
    pub of_strings: u64,
    pub of_keys: u64,
}

pub fn measure(schema: &Value) -> Result<PatternCost, SchemaError> {
    let mut tally = Tally::default();
    tally.add(schema, 0)?;
    Ok(tally.cost)
}

#[derive(Default)]
struct Tally {
    combinators: u32,
    patterns: u32,
    cost: PatternCost,
}

impl Tally {
    /// Takes every object for a schema, since a `$ref` can point at any.
    fn add(&mut self, value: &Value, depth: u32) -> Result<(), SchemaError> {
        if depth > MAX_DEPTH {
            return Err(SchemaError::TooDeep);
        }
        let object = match value {
            Value::Object(object) => object,
            Value::Array(items) => return items.iter().try_for_each(|v| self.add(v, depth + 1)),
            _ => return Ok(()),
        };
        self.combinators += u32::from(COMBINATORS.iter().any(|key| object.contains_key(*key)));
        if self.combinators > MAX_COMBINATORS {
            return Err(SchemaError::TooManyCombinators);
        }
        if let Some(pattern) = value["pattern"].as_str() {
            self.cost.of_strings = self.pattern(pattern)?.max(self.cost.of_strings);
        }
        for (pattern, _) in value["patternProperties"].as_object().into_iter().flatten() {
            self.cost.of_keys = self.pattern(pattern)?.saturating_add(self.cost.of_keys);
        }
        object.values().try_for_each(|v| self.add(v, depth + 1))
    }

    fn pattern(&mut self, pattern: &str) -> Result<u64, SchemaError> {
        self.patterns += 1;
        if self.patterns > MAX_PATTERNS {
            return Err(SchemaError::TooManyPatterns);
        }
        Ok(regex_syntax::parse(pattern).map_or(UNKNOWN_STATES, |hir| states(&hir)))
    }
}

fn states(pattern: &Hir) -> u64 {
    let parts = pattern.kind().subs().iter().map(states);
    let parts = parts.fold(1, u64::saturating_add);
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Repetition(r) => parts.saturating_mul(r.max.unwrap_or(r.min).max(1).into()),
        _ => parts,
    }
}
