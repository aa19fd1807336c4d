//! The question that a client with elicitation puts to its user.

use cubby_model::text::{escape_json, shorten};
use cubby_model::{Object, Question};
use serde_json::{Value, json};

use super::Subject;

const MAX_PREVIEW_BYTES: usize = 400;
const MAX_PREVIEWED_VALUE_BYTES: usize = 120;

pub fn question(call: &Subject) -> Question {
    // Some clients show two lines only.
    let (tool, preview, whole) = (&call.tool, preview(call), call.describe());
    let message = format!("cubby asks: may {tool} run?\n`{preview}`\n\n{whole}");
    // A field to set, so that a client that accepts an empty form by itself approves nothing.
    let schema = json!({
        "type": "object",
        "properties": {"approve": {"type": "boolean", "title": "Run this call", "default": false}},
        "required": ["approve"],
    });
    let params = [("message", message.into()), ("requestedSchema", schema)];
    Question::Elicit(Object::from_iter(
        params.map(|(key, value)| (key.to_owned(), value)),
    ))
}

/// The shortest arguments first, so that a file's content does not push its path out of sight.
fn preview(call: &Subject) -> String {
    let arguments: Object = serde_json::from_str(call.arguments.get()).unwrap_or_default();
    let member = |(name, value): (String, Value)| format!("{}: {value}", Value::from(name));
    let mut members = Vec::from_iter(arguments.into_iter().map(member));
    members.sort_by_key(String::len);
    let shortened = members
        .iter()
        .map(|it| shorten(it, MAX_PREVIEWED_VALUE_BYTES));
    let line = Vec::from_iter(shortened).join(", ");
    let line = escape_json(&shorten(&line, MAX_PREVIEW_BYTES));
    // A backtick would end the span in which a client shows Markdown as it is.
    format!("{{{}}}", line.replace('`', "\\u0060"))
}

pub fn is_cancelled(answer: &str) -> bool {
    serde_json::from_str(answer).is_ok_and(|answer: Value| answer["action"] == "cancel")
}

pub fn is_yes(answer: &str) -> bool {
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    answer["action"] == "accept" && answer["content"]["approve"] == true
}
