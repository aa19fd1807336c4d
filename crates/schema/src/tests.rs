use std::io::ErrorKind;
use std::net::TcpListener;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::value::to_raw_value;
use serde_json::{Map, json};

use super::*;

const TOO_MUCH: &str = "it takes too much work to check against the schema";

fn vet(schema: &Value) -> Result<(), String> {
    Schema::vet(&to_raw_value(schema).unwrap())
}

fn compile(schema: &Value) -> Schema {
    Schema::compile(&to_raw_value(schema).unwrap()).unwrap()
}

fn check(schema: &Value, value: &Value) -> Result<(), String> {
    vet(schema).unwrap();
    compile(schema).check(&to_raw_value(value).unwrap())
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
fn a_common_call_never_builds_the_full_validator() {
    let schema = compile(&json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {"text": {"type": "string", "description": "Words."}, "n": {"minimum": 0}},
        "required": ["text"],
    }));
    schema
        .check(&to_raw_value(&json!({"text": "hi\n", "n": 2})).unwrap())
        .unwrap();
    assert!(schema.full.get().is_none());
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

fn keys() -> impl Strategy<Value = String> {
    select(vec!["a", "b"]).prop_map(str::to_owned)
}

fn values() -> impl Strategy<Value = Value> {
    let leaves = json!([
        null,
        true,
        0,
        -1,
        2,
        1.0,
        1.5,
        9007199254740993_u64,
        "a",
        "c"
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(2, 6, 2, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(keys(), inner, 0..3).prop_map(|fields| json!(fields)),
        ]
    })
}

fn plain_schemas() -> impl Strategy<Value = Value> {
    let leaves = json!([
        true, false, {"type": "integer"}, {"type": ["number", "null"]}, {"type": "string"},
        {"type": "boolean"}, {"minimum": 0}, {"maximum": 1.25}, {"maximum": 9007199254740992_u64},
        {"enum": ["a", 2]}, {"enum": ["a"], "type": "integer"}, {"format": "email"},
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(2, 6, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|items| json!({"type": "array", "items": items})),
            (keys(), inner.clone(), inner, any::<bool>()).prop_map(|(key, known, other, needed)| {
                let required = Vec::from_iter(needed.then_some(&key));
                json!({"required": required, "properties": {&key: known}, "additionalProperties": other})
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_quick_way_agrees_with_the_library(
        schema in plain_schemas(),
        values in prop::collection::vec(values(), 32),
    ) {
        let (ours, library) = (compile(&schema), jsonschema::validator_for(&schema).unwrap());
        prop_assert!(ours.plain.is_some());
        for value in values {
            let fits = ours.check(&to_raw_value(&value).unwrap()).is_ok();
            prop_assert_eq!(fits, library.is_valid(&value), "{}", value);
        }
    }
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest_one() {
    use serde_json::json;
    use serde_json::value::to_raw_value;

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
    let schema = Schema::compile(&to_raw_value(&schema).unwrap()).unwrap();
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
        assert_eq!(
            schema.check(&to_raw_value(&value).unwrap()).unwrap_err(),
            expected
        );
    }
}
