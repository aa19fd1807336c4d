use serde_json::{Value, json};

use super::*;

fn listing(input: &Value, output: &Value) -> Listing {
    let raw = |schema| serde_json::value::to_raw_value(schema).unwrap();
    let tool = Tool {
        label: Label::default(),
        effect: Effect::Reads,
        input_schema: raw(input),
        output_schema: Some(raw(output)),
        task: TaskSupport::Never,
    };
    Listing {
        tools: vec![tool],
        ..Listing::default()
    }
}

/// Whether the step from one to the other breaks a caller. There must be something to show.
fn breaks(old: &Listing, new: &Listing) -> bool {
    let changes = between(old, new);
    assert!(!changes.is_empty(), "{old:?}");
    changes.iter().any(|change| change.breaks)
}

#[test]
fn a_narrower_input_and_a_wider_output_break_a_caller() {
    let nested = |schema| json!({"properties": {"a": {"items": {"properties": {"b": schema}}}}});
    let wide_and_narrow = [
        (json!({}), json!({"pattern": "^a"})),
        (json!({"type": "number"}), json!({"type": "integer"})),
        (
            json!({"type": ["string", "null"]}),
            json!({"type": "string"}),
        ),
        (json!({"enum": [1, 2]}), json!({"enum": [2]})),
        (json!({"minimum": -1}), json!({"minimum": 0})),
        (json!({"maxLength": 10}), json!({"maxLength": 9})),
        (
            json!({"properties": {"c": {}}}),
            json!({"properties": {"c": {}}, "required": ["c"]}),
        ),
        (
            json!({"$defs": {"c": {}}}),
            json!({"$defs": {"c": {"const": null}}}),
        ),
    ];
    for (wide, narrow) in wide_and_narrow {
        let (wide, narrow) = (nested(wide), nested(narrow));
        let (lax, strict) = (listing(&wide, &narrow), listing(&narrow, &narrow));
        assert!(breaks(&lax, &strict) && !breaks(&strict, &lax), "{narrow}");
        let vague = listing(&narrow, &wide);
        assert!(
            breaks(&strict, &vague) && !breaks(&vague, &strict),
            "{wide}"
        );
    }
}

#[test]
fn a_looser_keyword_that_makes_the_whole_stricter_breaks_a_caller() {
    let either = |a| json!({"oneOf": [{"$ref": "#/$defs/a"}, {"const": 1}], "$defs": {"a": a}});
    for (wide, narrow) in [
        (
            json!({"prefixItems": [{}], "items": false}),
            json!({"items": false}),
        ),
        (
            json!({"patternProperties": {"a": {}}, "additionalProperties": false}),
            json!({"additionalProperties": false}),
        ),
        (
            json!({"contains": false, "minContains": 0}),
            json!({"contains": false}),
        ),
        (
            json!({"items": true, "unevaluatedItems": false}),
            json!({"unevaluatedItems": false}),
        ),
        (either(json!({"const": 2})), either(json!({}))),
        (
            json!({"maximum": 9_007_199_254_740_993_u64}),
            json!({"maximum": 9_007_199_254_740_992_u64}),
        ),
        (json!({}), json!({"required": ["undeclared"]})),
    ] {
        let strict = listing(&narrow, &narrow);
        assert!(breaks(&listing(&wide, &narrow), &strict), "{wide}");
        assert!(breaks(&strict, &listing(&narrow, &wide)), "{wide}");
    }
}

#[test]
fn what_is_gone_breaks_a_caller_and_what_is_new_or_reworded_does_not() {
    let with = |properties| listing(&json!({"properties": properties}), &json!({}));
    let (bare, full) = (with(json!({})), with(json!({"title": {}})));
    assert!(breaks(&full, &bare) && !breaks(&bare, &full));
    assert!(breaks(&bare, &Listing::default()) && !breaks(&Listing::default(), &bare));
    assert!(!breaks(
        &full,
        &with(json!({"title": {"description": "New."}}))
    ));
    let bounded = |least| with(json!({"not": {"$ref": "#"}, "n": {"minimum": least}}));
    assert!(!breaks(&bounded(json!(0.0)), &bounded(json!(0))));
    assert!(between(&full, &full).is_empty());
}

#[test]
fn versions_are_ordered_by_number() {
    let manifest = |version: &str| Manifest {
        version: version.to_owned(),
        ..Manifest::default()
    };
    for (old, new, is_down) in [
        ("1.10.0", "1.9.0", true),
        ("v1.0.0", "v1.0.0-rc.1", true),
        ("1.9.0", "1.10.0", false),
        ("1.0.0+b", "1.0.0+a", false),
        ("1.0.0", "", false),
    ] {
        assert_eq!(is_downgrade(&manifest(old), &manifest(new)), is_down);
    }
}
