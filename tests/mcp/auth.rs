//! Tokens, and what belongs to their callers.

use std::fs;

use serde_json::{Value, json};

use super::web::Server;
use super::{advised_arguments, assert_mentions, call, call_after_hang, fixtures, request};
use crate::support::{Sandbox, WITH_HANDSHAKE, eventually, text};

pub fn create(sandbox: &Sandbox, name: &str) -> String {
    sandbox
        .cubby(["token", "create", name])
        .ok()
        .trim()
        .to_owned()
}

fn status(server: &Server, token: &str) -> u16 {
    server
        .stateless("tools/list", json!({}))
        .token(token)
        .send()
        .status
}

#[test]
fn the_first_start_prints_a_token_and_no_later_one_does() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let stderr = server.process.stderr();
    let settings: Value =
        serde_json::from_str(&stderr[stderr.find('{').unwrap()..=stderr.rfind('}').unwrap()])
            .unwrap();
    assert_eq!(settings["url"], format!("http://{}/mcp", server.address));
    let header = settings["headers"]["Authorization"].as_str().unwrap();
    assert_eq!(status(&server, header.trim_start_matches("Bearer ")), 200);

    sandbox.cubby(["token", "revoke", "default"]).ok();
    let stderr = Server::start(&sandbox, &[]).process.stderr();
    assert!(
        stderr.contains("cubby token create") && !stderr.contains("Bearer"),
        "{stderr}"
    );
}

#[test]
fn a_request_without_a_good_token_is_challenged() {
    let server = Server::start(&Sandbox::new(), &[]);
    for request in [
        server.stateless("tools/list", json!({})),
        server.request("GET", "/mcp"),
        server.request("GET", "/sse"),
    ] {
        let response = request.send();
        assert_eq!(
            (
                response.status,
                response.headers["www-authenticate"].as_str()
            ),
            (401, "Bearer realm=\"cubby\"")
        );
    }
    let response = server
        .stateless("tools/list", json!({}))
        .token("cubby_made_up")
        .send();
    assert_mentions(&response.headers["www-authenticate"], "invalid_token");
}

#[test]
fn a_challenge_reaches_a_client_that_is_still_sending() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    // More than the sockets hold, so it can be sent only if it is read.
    assert_eq!(server.post(" ".repeat(16 << 20)).send().status, 401);
}

#[test]
fn a_token_stops_working_when_it_is_revoked_or_expires() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let (revoked, kept) = (create(&sandbox, "ada"), create(&sandbox, "bo"));
    let brief = sandbox
        .cubby(["token", "create", "cy", "--expires", "1s", "--json"])
        .json();
    let listen = json!({ "notifications": { "toolsListChanged": true } });
    let mut stream = server
        .stateless("subscriptions/listen", listen)
        .token(&revoked)
        .send();
    stream.message();

    sandbox.cubby(["token", "revoke", "ada"]).ok();
    for token in [&revoked, brief["token"].as_str().unwrap()] {
        eventually("a refusal", || {
            (status(&server, token) == 401).then_some(())
        });
    }
    sandbox.install("echo");
    assert_eq!(stream.data(), None);
    assert_eq!(status(&server, &kept), 200);
    let listed = sandbox.cubby(["token", "list", "--json"]).json();
    let names: Vec<_> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|token| &token["name"])
        .collect();
    assert_eq!(names, ["bo", "default"]);
    assert_mentions(
        sandbox.cubby(["token", "revoke", "ada"]).fails(),
        "cubby token list",
    );
}

#[test]
fn an_outage_of_the_store_ends_no_stream_and_tells_strangers_no_cause() {
    let sandbox = Sandbox::new();
    let token = create(&sandbox, "first");
    let server = Server::start(&sandbox, &[]);
    let listen = json!({ "notifications": { "toolsListChanged": true } });
    let listen = server.stateless("subscriptions/listen", listen);
    let mut stream = listen.token(&token).send();
    stream.message();

    let store = rusqlite::Connection::open(sandbox.home().join("data/store.sqlite")).unwrap();
    store.execute_batch("DROP TABLE entries").unwrap();
    eventually("the outage", || {
        (status(&server, &token) == 503).then_some(())
    });
    let refusal = server.post("").token("cubby_made_up").send().text();
    assert_mentions(&refusal, "the store is unavailable");
    assert!(!refusal.contains("entries"), "{refusal}");
    sandbox.install("echo");
    assert_eq!(
        stream.message()["method"],
        "notifications/tools/list_changed"
    );
}

#[test]
fn an_open_server_closes_once_its_settings_ask_callers_to_sign_in() {
    let sandbox = Sandbox::new();
    let server = Server::open(&sandbox);
    assert_eq!(status(&server, "none"), 200);
    sandbox.config("oauth.issuer = 'https://id.example.com'");
    eventually("a refusal", || {
        (status(&server, "none") == 503).then_some(())
    });
}

#[test]
fn a_token_is_not_stored() {
    let sandbox = Sandbox::new();
    let token = create(&sandbox, "ada");
    let files = fs::read_dir(sandbox.home().join("data")).unwrap();
    let stored: Vec<u8> = files
        .filter_map(|file| fs::read(file.unwrap().path()).ok())
        .flatten()
        .collect();
    let holds = |text: &str| memchr::memmem::find(&stored, text.as_bytes()).is_some();
    assert!(holds("\"ada\"") && !holds(&token));
}

#[test]
fn a_new_token_keeps_the_state_of_its_name() {
    let sandbox = fixtures("");
    let server = Server::start(&sandbox, &[]);
    for (name, count) in [("ada", 1), ("ada", 2), ("bo", 1)] {
        let result = server
            .stateless("tools/call", call_after_hang())
            .token(&create(&sandbox, name))
            .send()
            .result();
        assert_mentions(text(&result), &format!("\"count\":{count}"));
    }
}

#[test]
fn no_caller_reaches_what_is_anothers() {
    let sandbox = fixtures("[limits]\ninline_result_size = \"4KiB\"");
    let [ada, bo] = ["ada", "bo"].map(|name| create(&sandbox, name));
    let server = Server::start(&sandbox, &[]);
    let as_ada = |params| {
        server
            .stateless("tools/call", params)
            .token(&ada)
            .send()
            .result()
    };

    let task =
        json!({ "taskId": as_ada(call("slow_compute", json!({ "seconds": 3000 })))["taskId"] });
    let long = as_ada(call("echo_echo", json!({ "text": "a".repeat(5000) })));
    let mut resumed = call("test_input_required_result_elicitation", json!({}));
    resumed["requestState"] = as_ada(resumed.clone())["requestState"].clone();
    for (method, params) in [
        ("tasks/get", task.clone()),
        ("tasks/cancel", task),
        (
            "resources/read",
            json!({ "uri": long["content"][2]["uri"] }),
        ),
        (
            "tools/call",
            call("cubby_read_result", advised_arguments(&text(&long))),
        ),
        ("tools/call", resumed),
    ] {
        let succeeds = |token| {
            let reply = server
                .stateless(method, params.clone())
                .token(token)
                .send()
                .json();
            reply
                .get("result")
                .is_some_and(|result| result["isError"] != true)
        };
        assert_eq!(
            (succeeds(&bo), succeeds(&ada)),
            (false, true),
            "{method} {params}"
        );
    }

    let session = server
        .initialize(WITH_HANDSHAKE)
        .token(&ada)
        .send()
        .session();
    let ping = |token| {
        server
            .post(request(1, "ping", json!({})))
            .token(token)
            .session(&session)
            .send()
            .status
    };
    assert_eq!((ping(&bo), ping(&ada)), (404, 200));
}

#[test]
fn a_subscriber_hears_only_of_its_own_callers_updates() {
    let sandbox = fixtures("");
    let [ada, bo] = ["ada", "bo"].map(|name| create(&sandbox, name));
    let server = Server::start(&sandbox, &[]);
    let wanted =
        json!({ "toolsListChanged": true, "resourceSubscriptions": ["test://watched-resource"] });
    let mut stream = server
        .stateless("subscriptions/listen", json!({ "notifications": wanted }))
        .token(&ada)
        .send();
    stream.message();
    for trigger in ["test_trigger_resource_update", "test_trigger_tool_change"] {
        server
            .stateless("tools/call", call(trigger, json!({})))
            .token(&bo)
            .send()
            .result();
    }
    assert_eq!(
        stream.message()["method"],
        "notifications/tools/list_changed"
    );
}
