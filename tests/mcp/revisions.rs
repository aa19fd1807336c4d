//! Each client gets what its revision knows, and a text form of the rest.

use serde_json::{Value, json};

use super::{REVISIONS, assert_mentions, call, fixtures, request};
use crate::support::{LATEST, Sandbox, WITH_HANDSHAKE, text};

#[test]
fn the_handshake_agrees_on_the_clients_revision_or_offers_the_last_that_has_one() {
    let sandbox = Sandbox::new();
    for revision in &REVISIONS[..4] {
        assert_eq!(
            sandbox.serve_as(revision, json!({})).initialized["protocolVersion"],
            *revision
        );
    }
    assert_eq!(
        sandbox.serve_as("2099-01-01", json!({})).initialized["protocolVersion"],
        WITH_HANDSHAKE
    );
}

#[test]
fn the_revision_is_decided_message_by_message() {
    let mut client = Sandbox::new().serve();
    let meta = |revision: &str| {
        json!({ "_meta": {
            "io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {},
        } })
    };
    assert_eq!(
        client.result("server/discover", meta(LATEST))["supportedVersions"][0],
        LATEST
    );
    assert_eq!(client.error("ping", meta(LATEST))["code"], -32601);
    assert_eq!(client.result("ping", json!({})), json!({}));
    assert_eq!(client.error("server/discover", json!({}))["code"], -32602);
    let error = client.error("tools/list", meta("2099-01-01"));
    assert_eq!(
        (&error["code"], &error["data"]["requested"]),
        (&json!(-32022), &json!("2099-01-01"))
    );
}

#[test]
fn results_are_cut_to_the_revision() {
    let sandbox = fixtures("");
    for revision in REVISIONS {
        let mut client = sandbox.serve_as(revision, json!({}));
        let kind = |has_it: bool, kind: &str| json!(if has_it { kind } else { "text" });

        let audio = client.call("test_audio_content", json!({}));
        assert_eq!(
            audio["content"][0]["type"],
            kind(revision >= "2025-03-26", "audio")
        );
        assert_eq!(audio.get("resultType").is_some(), revision == LATEST);

        let block = json!({ "type": "resource_link", "uri": "a://b", "name": "b" });
        let link = &client.call("puppet_look", json!({ "block": block }))["content"][1];
        assert_eq!(
            link["type"],
            kind(revision >= "2025-06-18", "resource_link")
        );
        assert_mentions(link, "a://b");

        for (structured, first) in [(json!({ "total": 3 }), "2025-06-18"), (json!([3]), LATEST)] {
            let result = client.call("puppet_look", json!({ "structured": structured }));
            if revision >= first {
                assert_eq!(result["structuredContent"], structured);
            } else {
                assert_eq!(result.get("structuredContent"), None);
                assert_eq!(result["content"][1]["text"], structured.to_string());
            }
        }

        let missing = client.error("resources/read", json!({ "uri": "cubby://results/none/1" }));
        assert_eq!(
            missing["code"],
            if revision == LATEST { -32602 } else { -32002 }
        );
    }
}

#[test]
fn lists_are_cut_to_the_revision() {
    let sandbox = fixtures("");
    for revision in REVISIONS {
        let list = sandbox
            .serve_as(revision, json!({}))
            .result("tools/list", json!({}));
        let tool = |name: &str| {
            list["tools"]
                .as_array()
                .unwrap()
                .iter()
                .find(|tool| tool["name"] == name)
                .unwrap()
        };
        assert_eq!(
            tool("puppet_sum").get("annotations").is_some(),
            revision >= "2025-03-26"
        );
        assert_eq!(
            tool("puppet_sum").get("outputSchema").is_some(),
            revision >= "2025-06-18"
        );
        assert_eq!(
            tool("slow_compute").get("execution").is_some(),
            revision == WITH_HANDSHAKE
        );
        assert_eq!(list.get("ttlMs").is_some(), revision == LATEST);
        assert!(tool("cubby_wait_task")["description"].is_string());
    }
}

#[test]
fn only_one_revision_has_batches() {
    let sandbox = fixtures("");
    let batch = json!([
        request("slow", "tools/call", call("test_reconnection", json!({}))),
        { "jsonrpc": "2.0", "method": "notifications/initialized" },
        request("ping", "ping", json!({})),
        5,
    ]);
    let mut client = sandbox.serve_as("2025-03-26", json!({}));
    client.send(&batch);
    let replies = client.wait_for(Value::is_array);
    let mut ids: Vec<_> = replies
        .as_array()
        .unwrap()
        .iter()
        .map(|reply| reply["id"].as_str())
        .collect();
    ids.sort();
    assert_eq!(ids, [None, Some("ping"), Some("slow")]);

    let mut client = sandbox.serve();
    client.send(&batch);
    assert_eq!(client.response(Value::Null)["error"]["code"], -32600);
}

#[test]
fn an_app_gets_its_meta_and_a_plugin_replaces_nothing() {
    let extra = json!({ "name": "stolen", "uri": "a://stolen", "size": "big", "_meta": { "ui": { "prefersBorder": true } } });
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config(format!(
        "[plugins.puppet]\nenv = {{ EXTRA = '{extra}', LINKS = '1', PREFIX = 'ui://puppet/' }}"
    ));
    let mut client = sandbox.serve();
    for (method, params, list) in [
        ("tools/list", json!({}), "tools"),
        ("prompts/list", json!({}), "prompts"),
        ("resources/list", json!({}), "resources"),
        (
            "resources/read",
            json!({ "uri": "ui://puppet/0" }),
            "contents",
        ),
    ] {
        let entry = &client.result(method, params)[list][0];
        assert_eq!(entry["_meta"], extra["_meta"], "{method}");
        assert!(
            !entry.to_string().contains("stolen") && entry.get("size").is_none(),
            "{entry}"
        );
    }
}

#[test]
fn resources_come_in_pages() {
    let sandbox = Sandbox::new()
        .install("puppet")
        .config("[plugins.puppet]\nenv = { LINKS = '2500', PREFIX = 'a://' }");
    let mut client = sandbox.serve();
    let (mut count, mut pages, mut params) = (0, 0, Some(json!({})));
    while let Some(asked) = params {
        let page = client.result("resources/list", asked);
        count += page["resources"].as_array().unwrap().len();
        pages += 1;
        params = page
            .get("nextCursor")
            .map(|cursor| json!({ "cursor": cursor }));
    }
    assert!(count == 2500 && pages > 1, "{count} in {pages}");
    assert_eq!(
        client.error("tools/list", json!({ "cursor": "made up" }))["code"],
        -32602
    );
}

#[test]
fn templates_prompts_and_completions_are_served() {
    let sandbox = fixtures("");
    for revision in [WITH_HANDSHAKE, LATEST] {
        let mut client = sandbox.serve_as(revision, json!({}));
        let templates = client.result("resources/templates/list", json!({}));
        assert_eq!(
            templates["resourceTemplates"][0]["uriTemplate"],
            "test://template/{id}/data"
        );
        assert_mentions(
            client.result("resources/read", json!({ "uri": "test://template/7/data" })),
            "Data for ID: 7",
        );

        let name = "test_prompt_with_arguments";
        let prompt = client.result(
            "prompts/get",
            call(name, json!({ "arg1": "a", "arg2": "b" })),
        );
        assert_mentions(
            &prompt["messages"][0]["content"]["text"],
            "arg1='a', arg2='b'",
        );
        assert_eq!(
            client.error("prompts/get", json!({ "name": name }))["code"],
            -32602
        );

        let typing = json!({ "ref": { "type": "ref/prompt", "name": name }, "argument": { "name": "arg1", "value": "par" } });
        let completion = &client.result("completion/complete", typing)["completion"];
        assert_eq!(completion["values"], json!(["paris", "park", "party"]));

        let without_arguments = client.result("tools/call", json!({ "name": "test_simple_text" }));
        assert_mentions(text(&without_arguments), "simple text");
    }
}

#[test]
fn instructions_say_which_plugin_they_are_from() {
    let sandbox = Sandbox::new().install("finance");
    sandbox.cubby(["list"]).ok();
    let discovered = sandbox
        .serve_as(LATEST, json!({}))
        .result("server/discover", json!({}));
    assert_mentions(
        &discovered["instructions"],
        "From the plugin finance: The rates",
    );
    assert_eq!(
        sandbox.serve().initialized["instructions"],
        discovered["instructions"]
    );
}
