//! What passes between a client and a server, whichever revision each speaks.

use super::*;
use crate::mcp::accept;

/// A client of each kind of revision, before a server of each.
fn pairs(table: &str) -> impl Iterator<Item = Client> {
    let offers = json!({"elicitation": {"form": {}}, "sampling": {}, "roots": {}});
    let sandboxes =
        ["2024-11-05", LATEST].map(|it| server(&format!("env = {{ REVISION = '{it}' }}\n{table}")));
    let clients = move |sandbox: Sandbox| {
        [WITH_HANDSHAKE, LATEST].map(|it| sandbox.serve_as(it, offers.clone()))
    };
    sandboxes.into_iter().flat_map(clients)
}

#[test]
fn prompts_resources_completions_progress_and_logs_pass() {
    for mut client in pairs("") {
        if !client.initialized.is_null() {
            assert_mentions(&client.initialized["instructions"], "Count first.");
            client.result("logging/setLevel", json!({"level": "info"}));
        }
        let meta = json!({"progressToken": "mine", "io.modelcontextprotocol/logLevel": "info"});
        client.result("tools/call", json!({"name": "count", "_meta": meta}));
        assert_eq!(
            client.incoming("notifications/progress")["params"]["progressToken"],
            "mine"
        );
        assert_mentions(
            &client.incoming("notifications/message")["params"]["data"],
            "counted",
        );

        let read = client.result("resources/read", json!({"uri": "count://now"}));
        let expected =
            json!([{"uri": "count://now", "text": "1"}, {"uri": "count://now", "blob": "AAE="}]);
        assert_eq!(read["contents"], expected);

        let prompt = client.result(
            "prompts/get",
            json!({"name": "greet", "arguments": {"who": "you"}}),
        );
        let expected = json!([{"role": "assistant", "content": {"type": "text", "text": "you"}}]);
        assert_eq!(prompt["messages"], expected);

        let typed = json!({"ref": {"type": "ref/prompt", "name": "greet"}, "argument": {"name": "who", "value": "yo"}});
        assert_eq!(
            client.result("completion/complete", typed)["completion"]["values"],
            json!(["yo"])
        );
        assert_eq!(client.fails("refuse", json!({})), "No.");
    }
}

fn questions() -> [(Value, Value); 3] {
    let form = json!({"message": "Name?", "requestedSchema": {"type": "object", "properties": {}}});
    let content = json!({"type": "text", "text": "Hi"});
    let sample = json!({"messages": [{"role": "user", "content": content}], "maxTokens": 9});
    [
        (
            json!({"method": "elicitation/create", "params": form}),
            accept(json!({})),
        ),
        (
            json!({"method": "sampling/createMessage", "params": sample}),
            json!({"role": "assistant", "content": content, "model": "m"}),
        ),
        (
            json!({"method": "roots/list", "params": {}}),
            json!({"roots": [{"uri": "file:///a"}]}),
        ),
    ]
}

#[test]
fn questions_reach_the_client_and_answers_the_server() {
    for mut client in pairs("client = ['sampling', 'roots']") {
        client.answer_with(|method, params| {
            if method == "elicitation/create" {
                assert_eq!(params["message"], "[plugin server] Name?");
            }
            questions()
                .into_iter()
                .find(|it| it.0["method"] == method)
                .unwrap()
                .1
        });
        for (question, answer) in questions() {
            let got: Value = serde_json::from_str(&client.ok("ask", question)).unwrap();
            assert_eq!(got, answer);
        }
    }
}

#[test]
fn a_question_that_is_not_granted_never_reaches_the_client() {
    for mut client in pairs("") {
        client.answer_with(|method, _| panic!("the client was asked {method}"));
        for (question, _) in &questions()[1..] {
            let reply = text(&client.call("ask", question.clone()));
            assert!(
                reply.contains("does not offer") || reply.contains("not granted"),
                "{reply}"
            );
        }
    }
}

#[test]
fn a_server_hears_that_the_roots_have_changed() {
    let mut client = server("client = ['roots']").serve_as(WITH_HANDSHAKE, json!({"roots": {}}));
    let changed = "notifications/roots/list_changed";
    assert_eq!(heard(&mut client, changed).len(), 0);
    client.notify(changed, json!({}));
    assert_eq!(heard(&mut client, changed).len(), 1);
}

#[test]
fn a_subscription_reaches_the_server_and_its_updates_the_client() {
    let uri = json!({"uri": "count://now"});
    for mut client in pairs("") {
        if client.initialized.is_null() {
            let wanted = json!({"notifications": {"resourceSubscriptions": [uri["uri"]]}});
            client.start("subscriptions/listen", wanted);
            client.incoming("notifications/subscriptions/acknowledged");
        } else {
            client.result("resources/subscribe", uri.clone());
        }
        let told = [
            heard(&mut client, "resources/subscribe"),
            heard(&mut client, "subscriptions/listen"),
        ];
        assert_mentions(json!(told), "count://now");
        client.ok("count", json!({}));
        assert_eq!(
            client.incoming("notifications/resources/updated")["params"]["uri"],
            uri["uri"]
        );
    }
    let mut client = server("").serve();
    client.result("resources/subscribe", uri.clone());
    client.result("resources/unsubscribe", uri);
    eventually("the end of the subscription", || {
        heard(&mut client, "resources/unsubscribe").pop()
    });
}

#[test]
fn a_running_servers_new_tool_is_served_until_it_restarts() {
    let mut client = server("").serve();
    client.ok("count", json!({}));
    client.ok("grow", json!({}));
    client.incoming("notifications/tools/list_changed");
    client.ok("grown", json!({}));
    assert_eq!(client.ok("count", json!({})), "2");

    client.fails("exit", json!({}));
    client.ok("count", json!({}));
    client.incoming("notifications/tools/list_changed");
    assert!(!client.tool_names().contains(&"grown".to_owned()));
}

#[test]
fn a_tool_is_served_whatever_its_name_and_schemas() {
    let mut client = server("").serve();
    assert_eq!(
        client.ok("odd_name", json!({"text": "-"})),
        r#"{"text":"-"}"#
    );
    assert_eq!(client.ok("task", json!({})), r#""t1" has ended"#);
}
