//! The question that a client with elicitation puts to its user.

use serde_json::{Value, json};

use super::Subject;
use crate::model::{Object, Question, Request};

pub fn can_be_shown(request: &Request) -> bool {
    let capabilities = request.capabilities.as_deref().map(|json| json.get());
    let capabilities: Value =
        serde_json::from_str(capabilities.unwrap_or("{}")).unwrap_or_default();
    // An empty object means forms, as it did before there were modes.
    let modes = capabilities["elicitation"].as_object();
    modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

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
