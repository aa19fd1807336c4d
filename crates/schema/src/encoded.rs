//! The strings in a value that its schema declares to be bytes.

use std::collections::HashSet;

use serde_json::Value;

use super::walk::{Place, Walk};

/// `bytes` is the length of the value's text.
pub fn base64_strings(schema: &Value, value: Value, bytes: usize) -> HashSet<String> {
    let (mut walk, place) = Walk::start(schema, bytes);
    let mut found = HashSet::new();
    gather(&mut walk, &place, value, &mut found);
    found
}

fn gather<'s>(walk: &mut Walk<'s>, place: &Place<'s>, value: Value, found: &mut HashSet<String>) {
    if place.schemas.is_empty() || walk.spend(1).is_none() {
        return;
    }
    match value {
        Value::String(text)
            if place
                .schemas
                .iter()
                .any(|it| it["contentEncoding"] == "base64") =>
        {
            found.insert(text);
        }
        Value::Array(items) => {
            for (index, item) in items.into_iter().enumerate() {
                let inner = walk.item(place, index);
                gather(walk, &inner, item, found);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                let inner = walk.member(place, &name);
                gather(walk, &inner, member, found);
            }
        }
        _ => {}
    }
}
