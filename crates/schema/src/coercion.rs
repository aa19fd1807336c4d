//! Converts what models send in place of the type that a schema asks for.
//!
//! It works on the text, so that every value that it leaves keeps its digits. It only proposes:
//! the result is checked like any other arguments.

use cubby_model::Json;
use indexmap::IndexMap;
use jsonschema::JsonType::{Integer, Null, Number, String as Text};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::walk::{Place, Walk, type_of};

/// Integers up to this size are exact as floats.
pub const EXACT: f64 = (1_u64 << 53) as f64;
/// JSON in a string can hold more of the same, and so go deeper than a parser lets it.
const MAX_DEPTH: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Changes {
    /// For valid arguments, whose meaning has to stay: only `2.0` to `2`.
    Spelling,
    /// Also JSON in a string to its value, and `null` for an optional field to nothing.
    Types,
}

/// Whether [`Changes::Spelling`] may find anything, which is far quicker to tell than to do.
pub fn has_whole_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && type_of(value) == Integer,
        Value::Array(items) => items.iter().any(has_whole_float),
        Value::Object(members) => members.values().any(has_whole_float),
        _ => false,
    }
}

/// None if there is nothing to convert.
pub fn apply(schema: &Value, json: &RawValue, changes: Changes) -> Option<Json> {
    let (walk, place) = Walk::start(schema, json.get().len());
    let mut coercion = Coercion {
        walk,
        changes,
        depth: 0,
    };
    let coerced = coercion.value(json, &place);
    // What is converted in part would be refused for the wrong reason.
    coercion.walk.spend(0).and(coerced)
}

struct Coercion<'s> {
    walk: Walk<'s>,
    changes: Changes,
    depth: u32,
}

impl<'s> Coercion<'s> {
    /// None if it stays as it is.
    fn value(&mut self, json: &RawValue, place: &Place<'s>) -> Option<Json> {
        if place.schemas.is_empty() || self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let coerced = self.by_type(json.get(), place);
        self.depth -= 1;
        coerced
    }

    fn by_type(&mut self, text: &str, place: &Place<'s>) -> Option<Json> {
        match text.as_bytes()[0] {
            b'{' => self.object(text, place),
            b'[' => self.array(text, place),
            b'"' if self.changes == Changes::Types && !place.types.contains(Text) => {
                self.quoted(text, place)
            }
            b'-' | b'0'..=b'9'
                if place.types.contains(Integer) && !place.types.contains(Number) =>
            {
                let number: f64 = text
                    .parse()
                    .ok()
                    .filter(|_| text.contains(['.', 'e', 'E']))?;
                let is_whole = number.fract() == 0.0 && number.abs() < EXACT;
                is_whole.then(|| to_raw_value(&(number as i64)).ok())?
            }
            _ => None,
        }
    }

    fn quoted(&mut self, text: &str, place: &Place<'s>) -> Option<Json> {
        // Each level of JSON in a string holds a copy, so a large value gets only a few.
        self.walk.spend(4 * text.len())?;
        let inside = RawValue::from_string(serde_json::from_str(text).ok()?).ok()?;
        let fits = place.types.contains(type_of(&super::parse(&inside).ok()?));
        fits.then(|| self.value(&inside, place).unwrap_or(inside))
    }

    fn array(&mut self, text: &str, place: &Place<'s>) -> Option<Json> {
        self.walk.spend(text.len())?;
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        let mut changed = Vec::new();
        for (index, item) in items.iter().enumerate() {
            self.walk.spend(1)?;
            let inner = self.walk.item(place, index);
            let coerced = self.value(item, &inner);
            changed.extend(coerced.map(|coerced| (index, coerced)));
        }
        let mut items = Some(items).filter(|_| !changed.is_empty())?;
        for (index, coerced) in &changed {
            items[*index] = coerced;
        }
        to_raw_value(&items).ok()
    }

    fn object(&mut self, text: &str, place: &Place<'s>) -> Option<Json> {
        self.walk.spend(text.len())?;
        let members: IndexMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        let mut changed = Vec::new();
        for (name, member) in &members {
            self.walk.spend(1)?;
            let inner = self.walk.member(place, name);
            let is_left_out = self.changes == Changes::Types
                && member.get() == "null"
                && !inner.types.contains(Null)
                && place.names(name)
                && !place.requires(name);
            if is_left_out {
                changed.push((name.clone(), None));
            } else if let Some(coerced) = self.value(member, &inner) {
                changed.push((name.clone(), Some(coerced)));
            }
        }
        let mut members = Some(members).filter(|_| !changed.is_empty())?;
        for (name, coerced) in &changed {
            match coerced {
                Some(coerced) => members[name] = coerced,
                None => _ = members.shift_remove(name),
            }
        }
        to_raw_value(&members).ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Schema, ValueError};

    fn coerced(schema: &Value, arguments: &str) -> Result<String, ValueError> {
        let schema = Schema::compile(&to_raw_value(schema).unwrap()).unwrap();
        let arguments = RawValue::from_string(arguments.to_owned()).unwrap();
        schema.coerce(&arguments).map(|it| it.get().to_owned())
    }

    fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {
                "count": {"type": "integer"},
                "ratio": {"type": "number"},
                "flag": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
                "text": {"type": "string"},
                "id": {"type": ["string", "integer"]},
                "level": {"enum": [1, 2]},
                "points": {"type": "array", "items": {"$ref": "#/$defs/point"}},
                "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]},
                "scores": {"type": "object", "additionalProperties": {"type": "integer"}},
                "any": {},
            },
            "additionalProperties": false,
            "$defs": {"point": {
                "type": "object",
                "properties": {"x": {"type": "integer"}, "label": {"type": "string"}},
                "required": ["x"],
            }},
        })
    }

    #[test]
    fn what_has_one_meaning_is_converted() {
        for (sent, taken) in [
            (r#"{"count":2.0}"#, r#"{"count":2}"#),
            (r#"{"count":"2e1"}"#, r#"{"count":20}"#),
            (r#"{"ratio":" 0.10"}"#, r#"{"ratio":0.10}"#),
            (r#"{"flag":"true"}"#, r#"{"flag":true}"#),
            (r#"{"level":"2"}"#, r#"{"level":2}"#),
            (r#"{"text":null,"flag":null}"#, r#"{"flag":null}"#),
            (r#"{"pair":["1","2"]}"#, r#"{"pair":["1",2]}"#),
            (r#"{"scores":{"a":"1"}}"#, r#"{"scores":{"a":1}}"#),
            (
                r#"{"points":"[{\"x\":\"1\",\"label\":null}]"}"#,
                r#"{"points":[{"x":1}]}"#,
            ),
        ] {
            assert_eq!(coerced(&schema(), sent).as_deref(), Ok(taken));
        }
    }

    #[test]
    fn the_rest_keeps_its_text() {
        let rest = r#""text":"2","id":"2","ratio":2.0,"any":[123456789012345678901234567890, "1"]"#;
        let (sent, taken) = (r#"{"count":"1","#, r#"{"count":1,"#);
        assert_eq!(
            coerced(&schema(), &format!("{sent}{rest}}}")),
            Ok(format!("{taken}{rest}}}"))
        );
    }

    #[test]
    fn what_has_no_one_meaning_is_refused_by_name() {
        for (sent, named) in [
            (r#"{"count":"two"}"#, "count"),
            (r#"{"count":"1.5"}"#, "count"),
            (r#"{"count":""}"#, "count"),
            (r#"{"flag":"yes"}"#, "flag"),
            (r#"{"flag":1}"#, "flag"),
            (r#"{"text":1.10}"#, "text"),
            (r#"{"points":[{"x":null}]}"#, "points/0/x"),
            (r#"{"points":"[{\"x\":1,\"x\":2}]"}"#, "points"),
            (r#"{"scores":{"a":null}}"#, "scores/a"),
            (r#"{"cuont":null}"#, "cuont"),
            (r#"{"count":null,"count":1}"#, "count"),
        ] {
            let error = coerced(&schema(), sent).unwrap_err().to_string();
            assert!(error.contains(named), "{sent}: {error}");
        }
    }

    #[test]
    fn valid_arguments_keep_their_meaning() {
        let either = json!({"anyOf": [{"properties": {"a": {"type": "integer"}}}, {}]});
        for sent in [r#"{"a":"2"}"#, r#"{"a":null}"#] {
            assert_eq!(coerced(&either, sent).as_deref(), Ok(sent));
        }
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        let again = json!({"$ref": "#/$defs/a"});
        let schema =
            json!({"$defs": {"a": {"anyOf": vec![&again; 8]}}, "properties": {"n": again}});
        let sent = RawValue::from_string(r#"{"n":"1"}"#.to_owned()).unwrap();
        assert!(apply(&schema, &sent, Changes::Types).is_none());
    }
}
