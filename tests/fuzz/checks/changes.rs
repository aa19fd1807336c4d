//! What `cubby update` says of a changed schema, held to what the two schemas accept.

use cubby_model::{Effect, Label, Listing, TaskSupport, Tool};
use cubby_schema::{Schema, ValueError};
use cubby_sharing::changes::{Change, between};
use serde_json::value::RawValue;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[WIDENING];

const WIDENING: Check = Check {
    run: a_change_that_breaks_no_one_refuses_nothing_more,
    seeds: &[
        &[
            r#"{"properties":{"a":{"minimum":1,"maximum":8}},"required":["a"],"#,
            r#""type":"object"}"#,
            r#""type":["object","null"]}"#,
            r#"{"a":2,"b":[1]}"#,
        ],
        &[
            r##"{"items":{"$ref":"#/$defs/a"},"##,
            r#""maxItems":2,"$defs":{"a":{"enum":[1,"b"]}}}"#,
            r#""maxItems":3,"$defs":{"a":{"enum":[1,2,"b"]}}}"#,
            r#"[1,"b"]"#,
        ],
    ],
    words: r##""not":{"$ref":"#/$defs/a"}, "oneOf":[{},{"type":"null"}], "anyOf":[{}], "allOf":[{"items":{}}],
              "if":{}, "then":false, "else":{}, "contains":{"const":1}, "minContains":0, "maxContains":1,
              "prefixItems":[{}], "items":false, "items":{}, "unevaluatedItems":false, "uniqueItems":true,
              "patternProperties":{"b":{}}, "additionalProperties":false, "unevaluatedProperties":false,
              "required":["b"], "properties":{"b":{}}, "exclusiveMinimum":0, "$ref":"#/$defs/a", true null"##,
};

fn a_change_that_breaks_no_one_refuses_nothing_more(input: &mut Input) -> Option<()> {
    // The two share a start, so that one change to the input reaches both.
    let start = input.text()?;
    let mut schema = || RawValue::from_string([start, input.text()?].concat()).ok();
    let (narrow, wide) = (schema()?, schema()?);
    let value: &RawValue = serde_json::from_str(input.text()?).ok()?;
    let verdict = |schema: &RawValue| {
        let verdict = Schema::compile(schema).ok()?.check(value);
        let is_undecided = verdict == Err(ValueError::TooMuchWork);
        (!is_undecided).then_some(verdict.is_ok())
    };
    verdict(&narrow).filter(|accepts| *accepts)?;
    let is_accepted = verdict(&wide)?;

    let as_input = between(&listing(&narrow, &wide), &listing(&wide, &wide));
    let as_output = between(&listing(&wide, &wide), &listing(&wide, &narrow));
    for changes in [as_input, as_output] {
        // A new property is taken to be one that no caller has used.
        let is_told = |change: &Change| change.breaks || change.what.contains(" is new: ");
        assert!(is_accepted || changes.iter().any(is_told), "{changes:?}");
    }
    Some(())
}

fn listing(input: &RawValue, output: &RawValue) -> Listing {
    let tool = Tool {
        label: Label::default(),
        effect: Effect::Reads,
        input_schema: input.to_owned(),
        output_schema: Some(output.to_owned()),
        task: TaskSupport::Never,
    };
    Listing {
        tools: vec![tool],
        ..Listing::default()
    }
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
