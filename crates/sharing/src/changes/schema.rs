//! How two JSON Schemas differ. A difference that is not understood counts as breaking.

use std::collections::BTreeSet;

use cubby_model::Json;
use cubby_schema::EXACT;
use serde_json::Value;

use super::Log;

/// A caller is harmed if an input accepts less, or if an output promises less.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    In,
    Out,
}

/// Keywords that accept and refuse nothing.
const ANNOTATIONS: [&str; 7] = [
    "$comment",
    "$schema",
    "default",
    "deprecated",
    "description",
    "examples",
    "title",
];

/// Without one of these, another keyword takes over, or a default that may be stricter.
const WITH_FALLBACK: [&str; 3] = ["minContains", "patternProperties", "prefixItems"];

/// Under one of these, a schema that accepts more can make the whole accept less.
const INVERTING: [&str; 4] = ["contains", "if", "not", "oneOf"];

pub(super) fn compare(schemas: [&Json; 2], flow: Flow, log: &mut Log) {
    let [old, new] = schemas.map(|it| serde_json::from_str(it.get()).unwrap_or_default());
    let root = if flow == Flow::In { "input" } else { "output" };
    let mut walk = Walk {
        flow,
        is_non_monotonic: is_non_monotonic(&old, false) || is_non_monotonic(&new, false),
        log,
    };
    walk.schema(root, [&old, &new]);
}

/// Whether a change in one place can have the opposite effect in another.
fn is_non_monotonic(part: &Value, is_inverted: bool) -> bool {
    match part {
        Value::Array(items) => items.iter().any(|item| is_non_monotonic(item, is_inverted)),
        Value::Object(members) => members.iter().any(|(key, value)| match key.as_str() {
            "unevaluatedItems" | "unevaluatedProperties" => true,
            "$ref" | "$dynamicRef" if is_inverted => true,
            // Their keys are names.
            "$defs" | "definitions" | "patternProperties" | "properties" => {
                let mut schemas = value.as_object().into_iter().flatten();
                schemas.any(|(_, schema)| is_non_monotonic(schema, is_inverted))
            }
            key => is_non_monotonic(value, is_inverted || INVERTING.contains(&key)),
        }),
        _ => false,
    }
}

struct Walk<'a> {
    flow: Flow,
    is_non_monotonic: bool,
    log: &'a mut Log,
}

impl Walk<'_> {
    fn schema(&mut self, path: &str, schemas @ [old, new]: [&Value; 2]) {
        if old.is_boolean() || new.is_boolean() {
            return self.keyword(path, "schema", schemas.map(Some));
        }
        for key in keys(schemas) {
            let values = schemas.map(|schema| &schema[key]);
            match key {
                "properties" => self.members(&format!("{path}."), values, true),
                // One that is gone does no harm itself: what referred to it has changed too.
                "$defs" | "definitions" => self.members(&format!("{path}#"), values, false),
                "required" => self.required(path, schemas),
                "items" if values.iter().all(|it| it.is_object()) => {
                    self.schema(&format!("{path}[]"), values);
                }
                _ => self.keyword(path, key, schemas.map(|schema| schema.get(key))),
            }
        }
    }

    fn members(&mut self, lead: &str, maps: [&Value; 2], loss_breaks: bool) {
        for name in keys(maps) {
            let path = format!("{lead}{name:.64}");
            match maps.map(|map| map.get(name)) {
                [Some(old), Some(new)] => self.schema(&path, [old, new]),
                [None, Some(new)] => self
                    .log
                    .note(format!("{path} is new: {new}"), self.is_non_monotonic),
                [_, None] => self.log.note(format!("{path} is gone"), loss_breaks),
            }
        }
    }

    fn required(&mut self, path: &str, schemas: [&Value; 2]) {
        let [old, new] = schemas.map(|schema| {
            let names = schema["required"].as_array().into_iter().flatten();
            BTreeSet::from_iter(names.filter_map(Value::as_str))
        });
        for name in new.difference(&old) {
            let what = format!("{path}.{name} is now required");
            self.log
                .note(what, self.is_non_monotonic || self.flow == Flow::In);
        }
        for name in old.difference(&new) {
            let is_gone = schemas.map(|it| it["properties"].get(name).is_some()) == [true, false];
            if !is_gone {
                let what = format!("{path}.{name} is now optional");
                self.log
                    .note(what, self.is_non_monotonic || self.flow == Flow::Out);
            }
        }
    }

    fn keyword(&mut self, path: &str, key: &str, values @ [old, new]: [Option<&Value>; 2]) {
        if old == new {
            return;
        }
        let breaks = match self.flow {
            _ if ANNOTATIONS.contains(&key) => false,
            _ if self.is_non_monotonic => true,
            Flow::In => refuses_more(key, old, new),
            Flow::Out => refuses_more(key, new, old),
        };
        let [old, new] = values.map(|it| it.map_or("unset".to_owned(), Value::to_string));
        let what = format!("{path}: {key} was {old}, and is now {new}");
        self.log.note(what, breaks);
    }
}

/// Whether `key` with the value `to` may refuse what it accepted with `from`.
fn refuses_more(key: &str, from: Option<&Value>, to: Option<&Value>) -> bool {
    let (from, to) = match (from, to) {
        (_, None) => return WITH_FALLBACK.contains(&key),
        (None, Some(_)) => return true,
        (Some(from), Some(to)) => (from, to),
    };
    match key {
        "type" if *from == "integer" && *to == "number" => false,
        "type" | "enum" | "anyOf" => !choices(from).is_subset(&choices(to)),
        _ if key.starts_with("min") || key == "exclusiveMinimum" => may_exceed(to, from),
        _ if key.starts_with("max") || key == "exclusiveMaximum" => may_exceed(from, to),
        _ => true,
    }
}

/// Of two numbers that are written differently. Large ones can be equal as floats, and yet differ.
fn may_exceed(one: &Value, other: &Value) -> bool {
    let floats = one.as_f64().zip(other.as_f64());
    floats.is_none_or(|(one, other)| one > other || (one == other && one.abs() >= EXACT))
}

fn choices(value: &Value) -> BTreeSet<String> {
    let choices = value.as_array().map(Vec::as_slice);
    let choices = choices.unwrap_or(std::slice::from_ref(value));
    choices.iter().map(Value::to_string).collect()
}

fn keys(objects: [&Value; 2]) -> BTreeSet<&str> {
    let objects = objects.into_iter().filter_map(Value::as_object);
    objects.flatten().map(|(key, _)| key.as_str()).collect()
}
