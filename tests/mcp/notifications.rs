//! Progress, logs and changes.

use serde_json::{Value, json};

use super::{call, fixtures};
use crate::support::{Client, LATEST, Sandbox};

const WATCHED: &str = "test://watched-resource";
const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

/// The `params` of the notifications of one kind that came before the last reply.
fn take(client: &mut Client, method: &str) -> Vec<Value> {
    let notifications = client
        .unread
        .extract_if(.., |message| message["method"] == method);
    notifications
        .map(|mut message| message["params"].take())
        .collect()
}

#[test]
fn progress_goes_to_a_client_that_gave_a_token() {
    let mut client = fixtures("").serve();
    let mut params = call("test_tool_with_progress", json!({}));
    client.result("tools/call", params.clone());
    params["_meta"] = json!({ "progressToken": "t" });
    client.result("tools/call", params);
    let expected = [0.0, 50.0, 100.0]
        .map(|done| json!({ "progressToken": "t", "progress": done, "total": 100.0 }));
    assert_eq!(take(&mut client, "notifications/progress"), expected);
}

#[test]
fn logs_follow_the_level_of_the_session_or_the_request() {
    let sandbox = fixtures("");
    let warning = [json!({ "level": "warning", "logger": "puppet", "data": "hi" })];
    let mut params = call("puppet_look", json!({ "say": "hi" }));

    let mut client = sandbox.serve();
    for level in ["error", "notice"] {
        client.result("logging/setLevel", json!({ "level": level }));
        client.result("tools/call", params.clone());
    }
    assert_eq!(take(&mut client, "notifications/message"), warning);
    assert_eq!(
        client.error("logging/setLevel", json!({ "level": "loud" }))["code"],
        -32602
    );

    let mut client = sandbox.serve_as(LATEST, json!({}));
    client.result("tools/call", params.clone());
    params["_meta"] = json!({ "io.modelcontextprotocol/logLevel": "debug" });
    client.result("tools/call", params);
    assert_eq!(take(&mut client, "notifications/message"), warning);
}

#[test]
fn a_client_is_told_of_a_plugin_that_is_dropped_in() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve();
    assert!(!client.tool_names().contains(&"echo_echo".to_owned()));
    sandbox.install("echo");
    client.incoming("notifications/tools/list_changed");
    assert!(client.tool_names().contains(&"echo_echo".to_owned()));
}

#[test]
fn a_resource_is_watched_until_the_client_unsubscribes() {
    let mut client = fixtures("").serve();
    client.result("resources/subscribe", json!({ "uri": WATCHED }));
    client.call("test_trigger_resource_update", json!({}));
    assert_eq!(
        client.incoming("notifications/resources/updated")["params"]["uri"],
        WATCHED
    );

    client.result("resources/unsubscribe", json!({ "uri": WATCHED }));
    client.call("test_trigger_resource_update", json!({}));
    // Changes are told in order.
    client.call("test_trigger_prompt_change", json!({}));
    client.incoming("notifications/prompts/list_changed");
    assert_eq!(
        take(&mut client, "notifications/resources/updated"),
        [] as [Value; 0]
    );
}

#[test]
fn a_listener_hears_what_it_asked_for_until_the_input_ends() {
    let mut client = fixtures("").serve_as(LATEST, json!({}));
    let wanted = json!({ "promptsListChanged": true, "resourceSubscriptions": [WATCHED] });
    let id = client.start("subscriptions/listen", json!({ "notifications": wanted }));
    let acknowledged = client.incoming("notifications/subscriptions/acknowledged");
    assert_eq!(
        acknowledged["params"],
        json!({ "_meta": { SUBSCRIPTION: id }, "notifications": wanted })
    );

    for trigger in ["tool_change", "prompt_change", "resource_update"] {
        client.call(&format!("test_trigger_{trigger}"), json!({}));
    }
    for method in [
        "notifications/prompts/list_changed",
        "notifications/resources/updated",
    ] {
        assert_eq!(client.incoming(method)["params"]["_meta"][SUBSCRIPTION], id);
    }
    assert!(client.close().success());
    assert_eq!(client.response(id)["result"]["_meta"][SUBSCRIPTION], id);
    assert_eq!(
        take(&mut client, "notifications/tools/list_changed"),
        [] as [Value; 0]
    );
}
