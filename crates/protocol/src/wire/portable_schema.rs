//! A plugin's schema, spelt so that the strictest client takes it. It means the same.

use cubby_model::Object;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub fn of(json: &RawValue) -> Object {
    let mut schema = serde_json::from_str(json.get()).unwrap_or_default();
    give_arrays_items(&mut schema);
    let mut schema = spelt_out(schema);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut() {
            *property = spelt_out(property.take()).into();
        }
    }
    schema
}

/// Clients refuse a whole list for a boolean at a schema's root or in its `properties`.
fn spelt_out(schema: Value) -> Object {
    match schema {
        Value::Object(schema) => schema,
        Value::Bool(false) => Object::from_iter([("not".into(), json!({}))]),
        _ => Object::new(),
    }
}

/// VS Code and OpenAI's API refuse an array whose `items` is not there, or is a boolean.
fn give_arrays_items(schema: &mut Value) {
    let Value::Object(schema) = schema else {
        return;
    };
    let is_array = |kind: &Value| kind == "array";
    let names_array = |kinds: &Value| match kinds {
        Value::Array(kinds) => kinds.iter().any(is_array),
        kind => is_array(kind),
    };
    let items = schema.get("items");
    if schema.get("type").is_some_and(names_array) && items.is_none_or(Value::is_boolean) {
        if items.is_some_and(|items| items == false) {
            let prefix = schema.get("prefixItems").and_then(Value::as_array);
            let length = prefix.map_or(0, Vec::len);
            schema.entry("maxItems").or_insert(length.into());
        }
        schema.insert("items".into(), json!({}));
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(all)) => {
                all.values_mut().for_each(give_arrays_items);
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(all)) => {
                all.iter_mut().for_each(give_arrays_items);
            }
            ("items" | "additionalProperties" | "then" | "else", one) => give_arrays_items(one),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_array_gets_items_and_data_stays_as_it_is() {
        let schema = |pair: Value, list: Value| {
            json!({
                "properties": {"pair": {"anyOf": [pair]}},
                "$defs": {"list": list},
                "default": {"type": "array"},
            })
        };
        let written = schema(
            json!({"type": "array", "prefixItems": [{}, {}], "items": false}),
            json!({"type": ["array", "null"]}),
        );
        let expected = schema(
            json!({"type": "array", "prefixItems": [{}, {}], "items": {}, "maxItems": 2}),
            json!({"type": ["array", "null"], "items": {}}),
        );
        let written = serde_json::value::to_raw_value(&written).unwrap();
        assert_eq!(Value::Object(of(&written)), expected);
    }
}
