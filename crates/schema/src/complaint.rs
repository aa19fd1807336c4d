//! The validator's errors as short sentences that name the field.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::unknown;

const MAX_BYTES: usize = 400;
const MAX_SHOWN_VALUE_BYTES: usize = 80;

pub fn about_value(error: &ValidationError<'_>, schema: &Value, value: &Value) -> String {
    let error = most_telling(error);
    let unknown = unknown::in_object(error, schema, value);
    at_field(error, &unknown.unwrap_or_else(|| problem(error)))
}

fn problem(error: &ValidationError<'_>) -> String {
    let shown = match &**error.instance() {
        Value::Object(_) => "the object".to_owned(),
        Value::Array(_) => "the array".to_owned(),
        Value::String(text) if text.len() > MAX_SHOWN_VALUE_BYTES => "the string".to_owned(),
        short => short.to_string(),
    };
    match error.kind() {
        // The library's sentence names only the first few choices.
        Kind::Enum { options } => format!("{shown} is not one of {options}"),
        _ => error.masked_with(shown).to_string(),
    }
}

fn at_field(error: &ValidationError<'_>, problem: &str) -> String {
    match error.instance_path().as_str().trim_start_matches('/') {
        "" => shorten(problem),
        field => format!("`{}`: {}", shorten(field), shorten(problem)),
    }
}

pub fn about_schema(error: &ValidationError<'_>) -> String {
    let hint = match error.kind() {
        Kind::Referencing(_) => " (a `$ref` has to point into the schema itself)",
        Kind::Format { format } if format == "regex" => {
            " (a pattern has to be small, and run in linear time: no lookaround or backreference)"
        }
        _ => "",
    };
    let error = most_telling(error);
    at_field(error, &problem(error)) + hint
}

/// Where no alternative fits, the one that got furthest into the value is the one that was meant.
fn most_telling<'e, 'v>(error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return error;
    };
    let rank = |error: &ValidationError<'_>| {
        let depth = error.instance_path().as_str().matches('/').count();
        (depth, !matches!(error.kind(), Kind::Type { .. }))
    };
    let firsts = context.iter().filter_map(|errors| errors.first());
    let candidates: Vec<_> = firsts.map(most_telling).collect();
    let best = candidates.iter().map(|error| rank(error)).max();
    let mut leaders = candidates.into_iter().filter(|e| Some(rank(e)) == best);
    match (leaders.next(), leaders.next()) {
        (Some(leader), None) => leader,
        _ => error,
    }
}

pub fn shorten(text: &str) -> String {
    cubby_model::text::shorten(text, MAX_BYTES).into_owned()
}
