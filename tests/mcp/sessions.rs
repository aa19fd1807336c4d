//! HTTP for clients from before 2026-07-28.

use serde_json::{Value, json};

use super::web::Server;
use super::{accept, call, call_after_hang, fixtures, hanging_call, request};
use crate::support::{Sandbox, WITH_HANDSHAKE, eventually, text};

fn ping() -> Value {
    request(1, "ping", json!({}))
}

#[test]
fn a_session_lasts_until_it_is_deleted() {
    let server = Server::open(&Sandbox::new());
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    assert_eq!(
        server.post(initialized).session(&session).send().status,
        202
    );
    let mut stream = server.request("GET", "/mcp").session(&session).send();
    assert_eq!(
        server
            .request("DELETE", "/mcp")
            .session(&session)
            .send()
            .status,
        204
    );
    assert_eq!(stream.data(), None);
    assert_eq!(server.post(ping()).session(&session).send().status, 404);
}

#[test]
fn the_newest_stream_hears_of_changes_even_from_before_it_opened() {
    let server = Server::open(&fixtures(""));
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let post = |method, params| {
        server
            .post(request(1, method, params))
            .session(&session)
            .send()
            .result()
    };
    post(
        "resources/subscribe",
        json!({ "uri": "test://watched-resource" }),
    );
    post(
        "tools/call",
        call("test_trigger_resource_update", json!({})),
    );
    let mut first = server.request("GET", "/mcp").session(&session).send();
    assert_eq!(first.message()["method"], "notifications/resources/updated");

    let mut second = server.request("GET", "/mcp").session(&session).send();
    assert_eq!(first.data(), None);
    post("tools/call", call("test_trigger_tool_change", json!({})));
    assert_eq!(
        second.message()["method"],
        "notifications/tools/list_changed"
    );
}

#[test]
fn a_question_comes_on_the_stream_of_its_call() {
    let server = Server::open(&fixtures(""));
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let greet = request(
        1,
        "tools/call",
        call("test_input_required_result_elicitation", json!({})),
    );
    let mut stream = server.post(greet).session(&session).send();
    let answer = json!({ "jsonrpc": "2.0", "id": stream.message()["id"], "result": accept(json!({ "name": "Ada" })) });
    assert_eq!(server.post(answer).session(&session).send().status, 202);
    assert_eq!(text(&stream.message()["result"]), "Hello, Ada!");
}

#[test]
fn a_call_is_cancelled_by_a_notification_and_not_by_a_lost_connection() {
    let server = Server::open(&fixtures(""));
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let post = |message: Value| server.post(message).session(&session).send();
    post(request(1, "tools/call", hanging_call())).message();
    assert_eq!(post(ping()).failure(), (400, -32600));
    post(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }),
    );
    assert_eq!(
        post(request(2, "tools/call", call_after_hang())).result()["isError"],
        false
    );
}

#[test]
fn at_the_limit_the_idlest_session_of_the_greediest_caller_gives_way() {
    let sandbox = Sandbox::new().config("[http]\nsessions = 4");
    let [ada, bo] = ["ada", "bo"].map(|name| super::auth::create(&sandbox, name));
    let server = Server::start(&sandbox, &[]);
    let open = |token| {
        server
            .initialize(WITH_HANDSHAKE)
            .token(token)
            .send()
            .session()
    };
    let status = |token, session: &str| {
        server
            .post(ping())
            .token(token)
            .session(session)
            .send()
            .status
    };
    let (oldest, used, idle, newer) = (open(&ada), open(&bo), open(&bo), open(&bo));
    status(&bo, &used);
    let newest = open(&bo);
    assert_eq!(status(&ada, &oldest), 200);
    assert_eq!(
        [used, idle, newer, newest].map(|session| status(&bo, &session)),
        [200, 404, 200, 200]
    );
}

#[test]
fn with_http_and_sse_one_stream_carries_everything_and_is_the_session() {
    let server = Server::open(&fixtures(""));
    for path in ["/mcp", "/sse"] {
        let mut stream = server.request("GET", path).send();
        let endpoint = stream.data().unwrap();
        let post = |message: Value| {
            server
                .request("POST", &endpoint)
                .body(message)
                .send()
                .status
        };
        assert_eq!(
            post(request(
                1,
                "initialize",
                json!({ "protocolVersion": "2024-11-05", "capabilities": {} })
            )),
            202
        );
        assert_eq!(stream.message()["result"]["protocolVersion"], "2024-11-05");

        post(request(
            2,
            "tools/call",
            call("test_trigger_tool_change", json!({})),
        ));
        let messages = [stream.message(), stream.message()];
        assert!(messages.iter().any(|message| message["id"] == 2));
        assert!(
            messages
                .iter()
                .any(|message| message["method"] == "notifications/tools/list_changed")
        );

        drop(stream);
        eventually("the session to end", || (post(ping()) == 404).then_some(()));
    }
}
