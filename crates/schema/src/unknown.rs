//! Names that a schema does not have, and what may have been meant.

use cubby_config::nearest;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::complaint::shorten;

/// Such as `"dry_run" is not an argument. Did you mean "dryRun"?`, where `noun` is "an argument".
pub fn explain<'a>(name: &str, noun: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let name = shorten(name);
    let advice = match nearest(&name, known.clone()) {
        Some(meant) => format!("Did you mean {:?}?", shorten(meant)),
        None if known.clone().next().is_none() => "It takes none.".to_owned(),
        None => format!("It takes: {}", shorten(&Vec::from_iter(known).join(", "))),
    };
    format!("{name:?} is not {noun}. {advice}")
}

/// If `error` is of an object that has a key which its schema refuses. A misspelt key that is
/// required also counts as missing, but this tells more.
pub fn in_object(error: &ValidationError<'_>, schema: &Value, value: &Value) -> Option<String> {
    let (owner, keyword) = error.schema_path().as_str().rsplit_once('/')?;
    let (owner, place) = (schema.pointer(owner)?, error.instance_path().as_str());
    let known = owner["properties"]
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys());
    let is_closed = owner["additionalProperties"] == false && owner["patternProperties"].is_null();
    let name = match error.kind() {
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.first()?
        }
        _ if is_closed && matches!(keyword, "required" | "additionalProperties") => {
            let mut keys = value.pointer(place)?.as_object()?.keys();
            keys.find(|key| owner["properties"].get(key).is_none())?
        }
        _ => return None,
    };
    // Where other parts of the schema name properties too, these are not all that it takes.
    if !is_closed && nearest(&shorten(name), known.clone().map(String::as_str)).is_none() {
        return None;
    }
    let noun = if place.is_empty() {
        "an argument"
    } else {
        "one of its fields"
    };
    Some(explain(name, noun, known.map(String::as_str)))
}
