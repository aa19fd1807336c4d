//! What a plugin says that its tools take, and the values that are held to that.

use std::slice::Iter;

use cubby_sandbox::Docs;
use cubby_sandbox::plain::json::{Typed, arguments};
use cubby_sandbox::plain::shape::{Integer, Shape};
use cubby_schema::{Schema, ValueError};
use jsonschema::PatternOptions;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[VERDICTS, STRICT, COMPONENTS, DOCS];

fn json<'a>(input: &mut Input<'a>) -> Option<&'a RawValue> {
    serde_json::from_str(input.text()?).ok()
}

const VERDICTS: Check = Check {
    run: the_verdict_is_the_librarys,
    seeds: &[
        &[
            r#"{"type":"object","properties":{"a":{"type":["integer","null"],"minimum":1,"maximum":9}},"required":["a"],"additionalProperties":{"enum":["b"]}}"#,
            r#"{"a":2,"c":"b"}"#,
        ],
        &[
            r#"{"items":{"type":"number","maximum":9007199254740992}}"#,
            "[1.0,-0,9007199254740993]",
        ],
        &[
            r##"{"anyOf":[{"pattern":"^a+$","maxLength":3},{"$ref":"#/$defs/a"}],"type":["string","array"],"$defs":{"a":{"items":{"$ref":"#"},"uniqueItems":true}}}"##,
            r#"["a",["b"]]"#,
        ],
        &[
            r#"{"patternProperties":{"a":{"const":1}},"propertyNames":{"minLength":1},"unevaluatedProperties":false}"#,
            r#"{"a":1.0}"#,
        ],
    ],
    words: r##""$schema":"http://json-schema.org/draft-04/schema#", "$schema":"http://json-schema.org/draft-07/schema#",
              "not":{}, "oneOf":[{},{}], "allOf":[{}], "if":{}, "then":false, "contains":{}, "prefixItems":[{}],
              "multipleOf":0.1, "exclusiveMinimum":0, "dependentRequired":{"a":["b"]}, "format":"email", "$id":"a",
              "$ref":"#", "$dynamicRef":"#", "unevaluatedItems":false, "type":"string", "a":{}, true null 1e308"##,
};

fn the_verdict_is_the_librarys(input: &mut Input) -> Option<()> {
    let (source, json) = (json(input)?, json(input)?);
    let value = cubby_schema::parse(json).ok()?;
    let verdict = Schema::compile(source).ok()?.check(json);
    if let Err(complaint) = &verdict {
        assert!(complaint.to_string().len() < 1000);
        // The library by itself would not stop.
        (*complaint != ValueError::TooMuchWork).then_some(())?;
    }
    let library = jsonschema::options()
        .offline()
        .should_validate_formats(false)
        .with_pattern_options(PatternOptions::regex())
        .build(&cubby_schema::parse(source).unwrap());
    assert_eq!(
        verdict.is_ok(),
        library.unwrap().is_valid(&value),
        "{verdict:?}"
    );
    Some(())
}

const STRICT: Check = Check {
    run: a_plugin_reads_the_value_that_was_checked,
    seeds: &[
        &[r#"{"a":1,"b":[1e2,-0,"\u00e9",{"c":null}]}"#],
        &[r#"{"b":"{\"a\":true}"}"#],
    ],
    words: r#""a":1, "\u0061":true, 18446744073709551616 $serde_json::private::RawValue"#,
};

fn a_plugin_reads_the_value_that_was_checked(input: &mut Input) -> Option<()> {
    let json = json(input)?;
    let read: Value = serde_json::from_str(json.get()).ok()?;
    if let Ok(checked) = cubby_schema::parse(json) {
        assert_eq!(checked, read);
    }
    let schema = to_raw_value(&json!({"properties": {"a": {"type": "number"}}})).unwrap();
    if Schema::compile(&schema).unwrap().check(json).is_ok() {
        assert!(read.get("a").is_none_or(Value::is_number));
    }
    Some(())
}

const COMPONENTS: Check = Check {
    run: an_argument_comes_back_whole_as_a_result,
    seeds: &[
        &["T8RUS", r#"[255,{"a":"18446744073709551615","b":-1.0}]"#],
        &[
            "LOOf",
            r#"[null,{"some":null},{"some":"NaN"},{"some":1e-40}]"#,
        ],
        &["TXycTVeF", r#"[{"ok":"AA=="},[{"a":"b"},["b","a"]]]"#],
    ],
    words: r#"{"err":"é"} {"b":null} "-Infinity" 9007199254740993 3.4028235e38 true "" []"#,
};

fn an_argument_comes_back_whole_as_a_result(input: &mut Input) -> Option<()> {
    let letters = input.bytes().filter(|letters| letters.len() < 16)?;
    let shape = shape(&mut letters.iter());
    let parameters = Shape::Record(vec![("x".into(), shape.clone())]);
    let schema = Schema::compile(&to_raw_value(&parameters.schema()).unwrap()).unwrap();
    let echo = |json: &str| {
        let json = RawValue::from_string(format!("{{\"x\":{json}}}")).ok()?;
        schema.check(&json).ok()?;
        Some(Typed(&arguments(&json, &parameters).ok()?[0], &shape).to_string())
    };
    let result = echo(json(input)?.get())?;
    assert_eq!(echo(&result), Some(result));
    Some(())
}

/// A letter for each type, followed by those of its parts.
fn shape(letters: &mut Iter<u8>) -> Shape {
    let letter = letters.next();
    let mut part = || shape(letters);
    let names = || vec!["a".into(), "b".into()];
    match letter.unwrap_or(&0) {
        b'8' => Shape::Integer(Integer::U8),
        b'i' => Shape::Integer(Integer::S32),
        b'U' => Shape::Integer(Integer::U64),
        b'S' => Shape::Integer(Integer::S64),
        b'f' => Shape::F32,
        b'd' => Shape::F64,
        b'c' => Shape::Char,
        b's' => Shape::String,
        b'y' => Shape::Bytes,
        b'e' => Shape::Enum(names()),
        b'F' => Shape::Flags(names()),
        b'L' => Shape::List(part().into()),
        b'O' => Shape::Option(part().into()),
        b'T' => Shape::Tuple(vec![part(), part()]),
        b'R' => Shape::Record(vec![("a".into(), part()), ("b".into(), part())]),
        b'V' => Shape::Variant(vec![("a".into(), Some(part())), ("b".into(), None)]),
        b'X' => Shape::Result(Some(part().into()), Some(part().into())),
        _ => Shape::Bool,
    }
}

const DOCS: Check = Check {
    run: comments_come_from_their_section_whatever_follows_it,
    seeds: &[
        &[
            r#"{"worlds":{"w":{"docs":"World.","funcs":{"f":{"docs":"Function."}}}}}"#,
            "\0\u{2}\u{1}a",
        ],
        &[
            r#"{"docs":"Package.","interfaces":{"i":{"funcs":{"f":"Function."}}}}"#,
            "",
        ],
    ],
    words: "func_exports interface_exports package-docs [] null \0asm",
};

fn comments_come_from_their_section_whatever_follows_it(input: &mut Input) -> Option<()> {
    let (json, rest) = (input.text()?, input.bytes()?);
    let whole = serde_json::from_str::<Value>(json).ok()?.to_string();
    let section = [b"\x0cpackage-docs\x01", json.as_bytes()].concat();
    let size = [section.len() as u8 | 0x80, (section.len() >> 7) as u8];
    let comments = |rest: &[u8]| {
        let docs = Docs::of(&[b"\0asm\x0d\0\x01\0\0", &size[..], &section, rest].concat());
        let functions = [None, Some("i")].map(|interface| docs.of_function(interface, "f"));
        Vec::from_iter(functions.into_iter().flatten().chain([docs.of_component()]))
    };
    let found = comments(b"");
    assert_eq!(comments(rest), found);
    let mut found = found.into_iter().filter(|it| !it.is_empty()).peekable();
    found.peek()?;
    assert!(found.all(|comment| whole.contains(&Value::from(comment).to_string())));
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
