//! The question that a client with elicitation puts to its user.

use serde_json::{Value, json};

use super::Subject;
use crate::model::{Object, Question};

pub fn question(call: &Subject) -> Question {
    let message = format!("cubby asks: may this call run?\n\n{}", call.describe());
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

pub fn is_yes(answer: &str) -> bool {
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    answer["action"] == "accept" && answer["content"]["approve"] == true
}
