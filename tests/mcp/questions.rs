//! One plugin's questions, in both of MCP's forms.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use url::Url;

use super::{accept, assert_mentions, call, fixtures};
use crate::support::{LATEST, WITH_HANDSHAKE, eventually, text};

const GREETER: &str = "test_input_required_result_elicitation";

fn able() -> Value {
    json!({ "elicitation": {}, "sampling": {}, "roots": {} })
}

fn answer(method: &str, _: &Value) -> Value {
    match method {
        "elicitation/create" => {
            accept(json!({ "name": "Ada", "color": "green", "context": "tests" }))
        }
        "sampling/createMessage" => {
            json!({ "role": "assistant", "model": "m", "content": { "type": "text", "text": "Hi!" } })
        }
        _ => json!({ "roots": [{ "uri": "file:///a" }, { "uri": "file:///b" }] }),
    }
}

/// `params` again, with the answer to the greeter's question.
fn retry(mut params: Value, asked: &Value) -> Value {
    params["requestState"] = asked["requestState"].clone();
    params["inputResponses"] = json!({ "user_name": accept(json!({ "name": "Ada" })) });
    params
}

#[test]
fn the_same_plugin_asks_every_client_in_its_own_way() {
    let sandbox = fixtures("");
    for revision in ["2025-06-18", WITH_HANDSHAKE, LATEST] {
        let mut client = sandbox.serve_as(revision, able());
        client.answer_with(answer);
        assert_eq!(
            client.ok("test_input_required_result_multiple_inputs", json!({})),
            "Hi! Ada has 2 roots."
        );
        assert_eq!(
            client.ok("test_input_required_result_multi_round", json!({})),
            "Ada likes green."
        );
        let prompt = client.result(
            "prompts/get",
            json!({ "name": "test_input_required_result_prompt" }),
        );
        assert_mentions(prompt, "context: tests");
    }
}

#[test]
fn a_client_that_cannot_be_asked_is_told_what_it_lacks() {
    let sandbox = fixtures("");
    assert_mentions(
        sandbox.serve().fails(GREETER, json!({})),
        "needs elicitation",
    );
    let error = sandbox
        .serve_as(LATEST, json!({}))
        .error("tools/call", call("test_missing_capability", json!({})));
    assert_eq!(error["code"], -32021);
    assert_eq!(
        error["data"]["requiredCapabilities"],
        json!({ "sampling": {} })
    );
}

#[test]
fn a_malformed_question_never_reaches_the_client() {
    let mut client = fixtures("").serve_as(WITH_HANDSHAKE, able());
    let script = json!({ "ask": [["k", "elicit", { "message": "?", "requestedSchema": 5 }]] });
    assert_mentions(client.fails("puppet_look", script), "requestedSchema");
    assert_eq!(client.unread, [] as [Value; 0]);
}

#[test]
fn a_question_that_gets_no_answer_fails_its_call() {
    let mut client = fixtures("").serve_as(WITH_HANDSHAKE, able());
    let id = client.start_call(GREETER, json!({}));
    let question = client.incoming("elicitation/create");
    client.send(&json!({ "jsonrpc": "2.0", "id": question["id"], "error": { "code": 1, "message": "busy" } }));
    assert_mentions(text(&client.response(id)["result"]), "busy");

    let id = client.start_call(GREETER, json!({}));
    client.incoming("elicitation/create");
    assert!(client.close().success());
    assert_mentions(text(&client.response(id)["result"]), "hung up");
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let mut client = fixtures("").serve_as(WITH_HANDSHAKE, able());
    let id = client.start_call(GREETER, json!({}));
    let question = client.incoming("elicitation/create");
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    assert_eq!(
        client.incoming("notifications/cancelled")["params"]["requestId"],
        question["id"]
    );
}

#[test]
fn another_process_goes_on_from_the_state_but_only_for_the_same_request() {
    let sandbox = fixtures("");
    let form = json!({ "message": "?", "requestedSchema": { "type": "object", "properties": {} } });
    let ask = json!([["user_name", "elicit", form]]);
    let first = call("puppet_look", json!({ "ask": ask, "peek": "user_name" }));
    let asked = sandbox
        .serve_as(LATEST, able())
        .result("tools/call", first.clone());
    assert_eq!(asked["resultType"], "input_required");

    let mut client = sandbox.serve_as(LATEST, able());
    let reordered = call("puppet_look", json!({ "peek": "user_name", "ask": ask }));
    assert_mentions(
        text(&client.result("tools/call", retry(reordered, &asked))),
        "Ada",
    );

    let altered =
        json!({ "requestState": format!("AAAA{}", &asked["requestState"].as_str().unwrap()[4..]) });
    for params in [
        retry(first.clone(), &altered),
        retry(call("puppet_act", first["arguments"].clone()), &asked),
        retry(call("puppet_look", json!({ "ask": ask })), &asked),
    ] {
        assert_mentions(
            client.error("tools/call", params),
            "not made for this request",
        );
    }
}

#[test]
fn a_state_expires() {
    let mut client = fixtures("[limits]\napproval_lifetime = \"1ms\"").serve_as(LATEST, able());
    let asked = client.result("tools/call", call(GREETER, json!({})));
    let error = eventually("the state to expire", || {
        client
            .request("tools/call", retry(call(GREETER, json!({})), &asked))
            .get("error")
            .cloned()
    });
    assert_mentions(error, "limits.approval_lifetime");
}

#[test]
fn answers_count_only_for_questions_that_were_asked() {
    let mut client = fixtures("[plugins.puppet]\napprove = [\"act\"]").serve_as(LATEST, able());
    let mut params = call("puppet_look", json!({ "peek": "k" }));
    params["inputResponses"] = json!({ "k": accept(json!({})) });
    assert_mentions(
        text(&client.result("tools/call", params)),
        r#""answer":null"#,
    );

    let mut params = call("puppet_act", json!({}));
    params["inputResponses"] = json!({ "cubby/approval": accept(json!({ "approve": true })) });
    assert_eq!(
        client.result("tools/call", params)["resultType"],
        "input_required"
    );
}

#[test]
fn the_workspace_is_the_clients_roots_until_they_change() {
    let sandbox = fixtures("[plugins.puppet]\nread = [\"${workspace}\"]");
    let files = ["first project", "second project"]
        .map(|folder| sandbox.write(format!("{folder}/a.txt"), "seen"));
    let roots = files.clone().map(|file| {
        Url::from_file_path(file.parent().unwrap())
            .unwrap()
            .to_string()
    });
    for (revision, questions) in [(WITH_HANDSHAKE, 2), (LATEST, 4)] {
        let mut client = sandbox.serve_as(revision, able());
        let asked = Arc::new(AtomicUsize::new(0));
        for (current, root) in roots.clone().into_iter().enumerate() {
            let asked = asked.clone();
            client.answer_with(move |_, _| {
                asked.fetch_add(1, Ordering::Relaxed);
                json!({ "roots": [{ "uri": root }] })
            });
            for (index, file) in files.iter().enumerate() {
                let report = text(&client.call("puppet_look", json!({ "read": file })));
                assert_eq!(report.contains("seen"), index == current, "{report}");
            }
            client.notify("notifications/roots/list_changed", json!({}));
        }
        assert_eq!(asked.load(Ordering::Relaxed), questions);
    }
}

#[test]
fn an_answer_of_the_wrong_shape_is_refused() {
    let mut params = call(GREETER, json!({}));
    params["inputResponses"] = json!({ "user_name": 5 });
    let error = fixtures("")
        .serve_as(LATEST, able())
        .error("tools/call", params);
    assert_eq!(error["code"], -32602);
}
