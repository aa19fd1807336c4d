//! Why a schema can't be used, and why a value is refused.

use super::bounds::{MAX_BYTES, MAX_COMBINATORS, MAX_DEPTH, MAX_PATTERNS};
use super::size::MAX_VALUES;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    #[error("the schema is over {} KiB", MAX_BYTES >> 10)]
    TooLarge,
    #[error("the schema is nested over {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the schema has over {MAX_COMBINATORS} uses of `$ref`, `anyOf` and their like")]
    TooManyCombinators,
    #[error("the schema has over {MAX_PATTERNS} patterns")]
    TooManyPatterns,
    #[error("the schema is unreadable: {0}")]
    Unreadable(ValueError),
    #[error("the schema is not valid: {0}")]
    Invalid(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// It has a key twice, or what a `Value` can't hold.
    #[error("{0}")]
    Unreadable(String),
    #[error(
        "the JSON has over {MAX_VALUES} values and keys, the most that cubby checks against a \
         schema. Split it over several calls"
    )]
    TooManyValues,
    #[error("it takes too much work to check against the schema")]
    TooMuchWork,
    /// Says which field does not fit, and why.
    #[error("{0}")]
    Mismatch(String),
}
