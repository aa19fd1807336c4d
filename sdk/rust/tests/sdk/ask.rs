use cubby_sdk::{
    Error, Question, Questions, Stop, Value,
    ask::{self, Reply},
    context, json, testing,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Not shown.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Order {
    name: String,
    count: Option<u8>,
    size: Option<Size>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Size {
    /// Small
    S,
    /// Large
    L,
}

fn questions(error: Error) -> Questions {
    match error.stop() {
        Stop::NeedsInput(questions) => questions.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_form_has_the_flat_schema_that_mcp_allows() {
    let asked = questions(ask::elicit::<Order>("order", "What?").unwrap_err()).ask;
    let [(key, Question::Elicit(params))] = &asked[..] else {
        panic!("{asked:?}")
    };
    let schema = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "count": {"type": "integer", "minimum": 0, "maximum": 255},
            "size": {"type": "string", "oneOf": [{"const": "S", "title": "Small"}, {"const": "L", "title": "Large"}]},
        },
        "required": ["name"],
    });
    assert_eq!(key, "order");
    assert_eq!(
        params.parse::<Value>().unwrap(),
        json!({"message": "What?", "requestedSchema": schema})
    );
}

#[test]
fn each_reply_to_a_form_is_told_apart() {
    testing::answer(
        "yes",
        json!({"action": "accept", "content": {"name": "a", "size": "L"}}),
    );
    testing::answer("no", json!({"action": "decline"}));
    testing::answer("empty", json!({"action": "accept"}));
    assert_eq!(
        ask::elicit("yes", ""),
        Ok(Order {
            name: "a".into(),
            count: None,
            size: Some(Size::L)
        })
    );
    assert_eq!(ask::try_elicit::<Order>("no", ""), Ok(Reply::Declined));
    assert_eq!(
        ask::elicit::<Order>("no", "What?"),
        Err(Error::failed("The user declined to answer: What?"))
    );
    assert!(
        ask::elicit::<Order>("empty", "")
            .unwrap_err()
            .to_string()
            .ends_with("missing field `name`")
    );
}

#[test]
fn a_round_asks_only_what_is_still_open() {
    let round = || {
        ask::all((
            ask::sample("a", "?", 9),
            ask::roots("b"),
            ask::sample("c", "?", 9),
        ))
    };
    let keys = || {
        questions(round().unwrap_err())
            .ask
            .into_iter()
            .map(|(key, _)| key)
            .collect::<String>()
    };
    assert_eq!(keys(), "abc");
    testing::answer("b", json!({"roots": []}));
    assert_eq!(keys(), "ac");
    testing::answer("a", json!({"content": {"type": "text", "text": "one"}}));
    testing::answer("c", json!({"content": [{"type": "text", "text": "two"}]}));
    assert_eq!(round(), Ok(("one".into(), vec![], "two".into())));
}

#[test]
fn a_failure_outranks_a_question() {
    assert_eq!(
        ask::all((ask::roots("a"), Err::<(), _>(Error::failed("no")))),
        Err(Error::failed("no"))
    );
}

#[test]
fn a_question_can_carry_state() {
    assert_eq!(
        questions(ask::roots("a").unwrap_err().resume_with("s"))
            .state
            .as_deref(),
        Some("s")
    );
}

#[test]
fn a_call_can_become_a_task() {
    assert_eq!(
        context::require_task().unwrap_err().stop(),
        &Stop::NeedsTask
    );
    testing::context(|context| context.in_task = true);
    assert_eq!(context::require_task(), Ok(()));
}
