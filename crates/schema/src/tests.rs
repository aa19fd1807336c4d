use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::value::to_raw_value;
use serde_json::{Map, json};

use super::*;

const TOO_MUCH: &str = "it takes too much work to check against the schema";

fn vet(schema: &Value) -> Result<(), String> {
    let compiled = Schema::compile(&to_raw_value(schema).unwrap());
    compiled.map(drop).map_err(|error| error.to_string())
}

fn compile(schema: &Value) -> Schema {
    Schema::compile(&to_raw_value(schema).unwrap()).unwrap()
}

fn check(schema: &Value, value: &Value) -> Result<(), String> {
    let checked = compile(schema).check(&to_raw_value(value).unwrap());
    checked.map_err(|error| error.to_string())
}

/// `levels` definitions, each made by `link` from a reference to the next, and then `last`.
fn chain(levels: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
    let next = |level: usize| json!({"$ref": format!("#/$defs/{}", level + 1)});
    let mut defs: Map<_, _> = (0..levels)
        .map(|n| (n.to_string(), link(next(n))))
        .collect();
    defs.insert(levels.to_string(), last);
    json!({"$ref": "#/$defs/0", "$defs": defs})
}

#[test]
fn an_error_names_the_field_and_stays_short() {
    let unit = json!({"enum": ["a", "b", "c", "d", "e"]});
    let schema = json!({
        "properties": {
            "years": {"type": "integer"},
            "legs": {"items": {"anyOf": [{"properties": {"unit": unit}, "type": "object"}, {"type": "null"}]}},
        },
        "required": ["years"],
        "additionalProperties": false,
    });
    let huge = "é".repeat(1 << 16);
    for (value, expected) in [
        (json!({}), r#""years" is a required property"#),
        (
            json!({"years": "ten"}),
            r#"`years`: "ten" is not of type "integer""#,
        ),
        (
            json!({"years": huge}),
            r#"`years`: the string is not of type "integer""#,
        ),
        (
            json!({"years": 1, "legs": [null, {"unit": "f"}]}),
            r#"`legs/1/unit`: "f" is not one of ["a","b","c","d","e"]"#,
        ),
    ] {
        assert_eq!(check(&schema, &value).unwrap_err(), expected);
    }
    assert!(
        check(&schema, &json!({"years": 1, huge: 1}))
            .unwrap_err()
            .len()
            < 500
    );
}

#[test]
fn text_that_readers_could_take_in_two_ways_is_refused() {
    let schema = compile(&json!({"properties": {"a": {"type": "string"}}, "required": ["a"]}));
    let check = |text: &str| schema.check(&RawValue::from_string(text.into()).unwrap());
    assert_eq!(check(r#"{"\u0061":"x"}"#), Ok(()));
    assert!(
        check(r#"{"a":"x","a":"y"}"#)
            .unwrap_err()
            .to_string()
            .contains("`a` is given twice")
    );
}

#[test]
fn a_schema_fetches_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    let web = format!("http://{}/schema", server.local_addr().unwrap());
    for address in [web, format!("file://{}", file.path().display())] {
        assert!(
            vet(&json!({"$ref": address}))
                .unwrap_err()
                .contains("into the schema itself")
        );
        assert!(vet(&json!({"$schema": address})).is_err());
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_faulty_or_oversized_schema_is_refused_with_its_reason() {
    let deep = (0..70).fold(json!({}), |inner, _| json!({"items": inner}));
    for (schema, reason) in [
        (json!({"type": "text"}), "`type`"),
        (json!({"pattern": r"(a+)\1"}), "linear time"),
        (
            json!({"pattern": "((a{100}){100}){100}"}),
            "has to be small",
        ),
        (json!({"title": "x".repeat(300 << 10)}), "over 256 KiB"),
        (deep, "over 64 deep"),
        (chain(600, |next| next, json!({})), "over 512 uses"),
        (
            json!({"allOf": vec![json!({"pattern": "a"}); 200]}),
            "over 128 patterns",
        ),
    ] {
        let error = vet(&schema).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn references_that_fan_out_end() {
    for combinator in ["allOf", "anyOf", "oneOf"] {
        let link = |next: Value| json!({combinator: [next, next]});
        assert!(check(&chain(60, link, json!(false)), &json!(1)).is_err());
        let fits = check(&chain(60, link, json!(true)), &json!(1));
        assert_eq!(fits.is_ok(), combinator != "oneOf");
    }
}

#[test]
fn recursion_against_a_deep_value_stays_on_the_stack() {
    let deep = |leaf| (0..120).fold(leaf, |inner, _| json!([inner]));
    let tree = json!({"type": "array", "items": {"$ref": "#"}});
    assert_eq!(check(&tree, &deep(json!([]))), Ok(()));
    assert!(
        check(&tree, &deep(json!(1)))
            .unwrap_err()
            .contains("is not of type")
    );
    let long_way_round = chain(500, |next| next, tree);
    assert_eq!(
        check(&long_way_round, &deep(json!(1))).unwrap_err(),
        TOO_MUCH
    );
}

#[test]
fn the_longest_chain_of_combinators_stays_on_the_stack() {
    for combinator in ["allOf", "anyOf", "oneOf"] {
        let link = |next| (0..24).fold(next, |inner, _| json!({combinator: [inner, false]}));
        let schema = chain(20, link, json!({"type": "array", "items": {"$ref": "#"}}));
        assert!(check(&schema, &json!([[[[[[[[1]]]]]]]])).is_err());
    }
}

#[test]
fn a_costly_pattern_is_not_run_on_a_long_string() {
    let long = json!("ab".repeat(1 << 19));
    assert_eq!(check(&json!({"pattern": "^[a-z]*$"}), &long), Ok(()));
    let costly = json!({"pattern": "[ab]*a[ab]{3000}c"});
    assert_eq!(check(&costly, &long).unwrap_err(), TOO_MUCH);
}

#[test]
fn a_large_honest_value_is_within_the_budget() {
    let row = json!({"properties": {"id": {"multipleOf": 1}}, "required": ["id"]});
    let schema =
        json!({"items": {"$ref": "#/$defs/row"}, "uniqueItems": true, "$defs": {"row": row}});
    let rows: Value = (0..50_000).map(|id| json!({"id": id})).collect();
    assert_eq!(check(&schema, &rows), Ok(()));
}

#[test]
fn values_and_keys_are_counted_up_to_the_limit_and_text_is_not() {
    let schema = compile(&json!({}));
    // With the array around them, these are seven.
    let start = r#"[{"a,\":":"[\\", "b":[ ]}, {}"#;
    let check = |count: usize| {
        let text = format!("{start}{}]", ",0".repeat(count - 7));
        schema.check(&RawValue::from_string(text).unwrap())
    };
    assert_eq!(check(size::MAX_VALUES), Ok(()));
    assert_eq!(check(size::MAX_VALUES + 1), Err(ValueError::TooManyValues));
}

#[test]
fn an_alternative_is_judged_by_its_first_wrong_item() {
    let optional = |schema| json!({"anyOf": [schema, {"type": "null"}]});
    let text = json!({"type": "string"});
    let members: Map<_, _> = (0..50_000).map(|n| (n.to_string(), json!(1))).collect();
    for (schema, value) in [
        (json!({"items": text}), json!(vec![1; 50_000])),
        (json!({"additionalProperties": text}), json!(members)),
    ] {
        let error = check(&optional(schema), &value).unwrap_err();
        assert_eq!(error, r#"`0`: 1 is not of type "string""#);
    }
}

#[test]
fn errors_do_not_multiply_a_long_key() {
    let choices = Vec::from_iter((0..300).map(|n| json!({"const": n})));
    let schema = json!({"additionalProperties": {"anyOf": choices}});
    let error = |key: &str| check(&schema, &json!({key: -1})).unwrap_err();
    assert!(error("k").starts_with("`k`: -1 is not valid"));
    assert_eq!(error(&"k".repeat(1 << 20)), TOO_MUCH);
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest_one() {
    let closed = |properties: Value, required: Value| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let mut schema = closed(
        json!({
            "dryRun": {"type": "boolean"},
            "edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}},
            "mode": {"anyOf": [closed(json!({"depth": true}), json!([])), {"type": "null"}]},
            "empty": {"type": "object", "additionalProperties": false},
            "open": {"type": "object", "properties": {"a": true}, "required": ["a"]},
        }),
        json!([]),
    );
    schema["$defs"] = json!({"Edit": closed(json!({"oldText": true}), json!(["oldText"]))});
    for (value, expected) in [
        (
            json!({"dry_run": true}),
            r#""dry_run" is not an argument. Did you mean "dryRun"?"#,
        ),
        (
            json!({"zzz": 1}),
            r#""zzz" is not an argument. It takes: dryRun, edits, mode, empty, open"#,
        ),
        (
            json!({"edits": [{"old_text": ""}]}),
            r#"`edits/0`: "old_text" is not one of its fields. Did you mean "oldText"?"#,
        ),
        (
            json!({"edits": [{}]}),
            r#"`edits/0`: "oldText" is a required property"#,
        ),
        (
            json!({"mode": {"Depth": 1}}),
            r#"`mode`: "Depth" is not one of its fields. Did you mean "depth"?"#,
        ),
        (
            json!({"empty": {"a": 1}}),
            r#"`empty`: "a" is not one of its fields. It takes none."#,
        ),
        (
            json!({"open": {"A": 1}}),
            r#"`open`: "a" is a required property"#,
        ),
    ] {
        assert_eq!(check(&schema, &value).unwrap_err(), expected);
    }
}
