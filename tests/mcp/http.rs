//! HTTP without sessions, and what keeps web pages and bad requests out.

use std::io::Write;
use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::web::{Response, Server};
use super::{assert_mentions, call, call_after_hang, fixtures, hanging_call, request};
use crate::support::{LATEST, Sandbox, eventually, text};

#[test]
fn a_reply_is_json_unless_something_comes_before_it() {
    let server = Server::open(&fixtures(""));
    assert!(server.address.starts_with("127.0.0.1:"));
    let mut params = call("test_tool_with_progress", json!({}));
    let plain = server.stateless("tools/call", params.clone()).send();
    assert!(!plain.headers.contains_key("mcp-session-id"));
    assert_eq!(plain.result()["resultType"], "complete");

    params["_meta"] = json!({ "progressToken": 1 });
    let mut stream = server
        .stateless("tools/call", params.clone())
        .header("accept", "*/*")
        .send();
    for done in [0.0, 50.0, 100.0] {
        assert_eq!(stream.message()["params"]["progress"], done);
    }
    assert_eq!(stream.message()["result"]["isError"], false);
    assert_eq!(stream.data(), None);

    let only_json = server
        .stateless("tools/call", params)
        .header("accept", "application/json")
        .send();
    assert_eq!(only_json.result()["isError"], false);
}

#[test]
fn closing_the_stream_stops_the_plugin() {
    let server = Server::open(&fixtures(""));
    server
        .stateless("tools/call", hanging_call())
        .send()
        .message();
    assert_eq!(
        server
            .stateless("tools/call", call_after_hang())
            .send()
            .result()["isError"],
        false
    );
}

#[test]
fn headers_must_agree_with_the_body() {
    let server = Server::open(&fixtures(""));
    let good = || {
        let params = call("test_custom_header", json!({ "region": "north" }));
        server
            .stateless("tools/call", params)
            .header("mcp-param-region", "north")
    };
    assert_eq!(text(&good().send().result()), "north");
    for header in [
        "mcp-protocol-version",
        "mcp-method",
        "mcp-name",
        "mcp-param-region",
    ] {
        assert_eq!(
            good().without(header).send().failure(),
            (400, -32020),
            "{header}"
        );
        assert_eq!(
            good().header(header, "2025-11-25").send().failure(),
            (400, -32020),
            "{header}"
        );
    }
}

#[test]
fn each_kind_of_bad_request_gets_its_status() {
    let server = Server::open(&fixtures("[limits]\nmessage_size = \"64KiB\""));
    let ping = || server.post(request(1, "ping", json!({})));
    for (bad, expected) in [
        (server.post("{"), (400, -32700)),
        (server.post(""), (400, -32700)),
        (
            server.post("").header("content-length", "65537"),
            (413, -32600),
        ),
        (ping().header("content-type", "text/plain"), (415, -32600)),
        (
            ping().header("mcp-protocol-version", "1999-01-01"),
            (400, -32022),
        ),
        (
            ping().header("mcp-protocol-version", "2026-07-28"),
            (400, -32602),
        ),
        (server.post(request(1, "nope", json!({}))), (200, -32601)),
        (server.stateless("nope", json!({})), (404, -32601)),
        (
            server.stateless("tools/call", call("test_missing_capability", json!({}))),
            (400, -32021),
        ),
        (server.request("PUT", "/mcp"), (405, -32600)),
        (
            server
                .request("GET", "/mcp")
                .header("mcp-protocol-version", "2026-07-28"),
            (405, -32600),
        ),
        (server.request("PUT", "/mcp/"), (405, -32600)),
        (server.request("GET", "/"), (404, -32600)),
        (server.request("GET", "/approvals/a"), (404, -32600)),
        (server.request("PUT", "/approvals"), (405, -32600)),
        (server.request("POST", "/metrics"), (404, -32600)),
    ] {
        assert_eq!(bad.send().failure(), expected);
    }
    assert_eq!(ping().send().result(), json!({}));
}

#[test]
fn a_body_of_unknown_length_is_refused_at_the_limit() {
    let server = Server::open(&Sandbox::new().config("[limits]\nmessage_size = \"4KiB\""));
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ntransfer-encoding: chunked";
    stream
        .write_all(format!("{head}\r\n\r\n2000\r\n{}", " ".repeat(0x1001)).as_bytes())
        .unwrap();
    assert_eq!(Response::read(stream).status, 413);
}

#[test]
fn clients_that_are_slow_or_do_not_read_hold_up_no_one() {
    let server = Server::open(&fixtures(""));
    let ping = request(1, "ping", json!({})).to_string();
    let (first, rest) = ping.split_at(10);
    let mut slow = server
        .post(first)
        .header("content-length", &ping.len().to_string())
        .start();
    let _deaf = server
        .post(request("a".repeat(8 << 20), "ping", json!({})))
        .start();
    assert_eq!(server.post(&ping).send().result(), json!({}));
    slow.write_all(rest.as_bytes()).unwrap();
    assert_eq!(Response::read(slow).result(), json!({}));
}

#[test]
fn only_configured_pages_and_names_get_in() {
    let sandbox =
        Sandbox::new().config("[http]\norigins = [\"https://app.test\"]\nhosts = [\"mcp.test\"]");
    let server = Server::open(&sandbox);
    let own = format!("http://{}", server.address);
    for (header, value, status, is_shared) in [
        ("host", "mcp.test", 200, false),
        ("host", "evil.test", 403, false),
        ("origin", own.as_str(), 200, false),
        ("origin", "https://app.test", 200, true),
        ("origin", "https://app.test.evil.test", 403, false),
        ("origin", "http://127.0.0.1:1", 403, false),
        ("origin", "null", 403, false),
    ] {
        let response = server
            .stateless("tools/list", json!({}))
            .header(header, value)
            .send();
        let shared_with = response
            .headers
            .get("access-control-allow-origin")
            .map(String::as_str);
        assert_eq!(
            (response.status, shared_with),
            (status, is_shared.then_some(value)),
            "{value}"
        );
        let exposed = response.headers.get("access-control-expose-headers");
        let names_session = exposed.map(|names| names.contains("mcp-session-id"));
        assert_eq!(names_session, is_shared.then_some(true), "{value}");
    }
}

#[test]
fn a_preflight_needs_no_token_but_a_configured_origin() {
    let server = Server::start(
        &Sandbox::new().config("[http]\norigins = [\"https://app.test\"]"),
        &[],
    );
    let preflight = |origin| {
        let request = server.request("OPTIONS", "/mcp").header("origin", origin);
        request
            .header(
                "access-control-request-headers",
                "authorization, mcp-param-a",
            )
            .send()
    };
    assert_eq!(
        preflight("https://app.test").headers["access-control-allow-headers"],
        "authorization, mcp-param-a"
    );
    assert_eq!(preflight("https://evil.test").status, 403);
}

#[test]
fn a_crash_gives_the_caller_an_id_and_the_log_the_details() {
    let sandbox = fixtures("");
    let server = Server::open(&sandbox);
    let result = server
        .stateless(
            "tools/call",
            call("puppet_look", json!({ "panic": "innards" })),
        )
        .send()
        .result();
    let told = text(&result);
    assert!(
        result["isError"] == true && !told.contains("innards"),
        "{told}"
    );
    let id = told
        .split(|c: char| !c.is_ascii_hexdigit())
        .find(|word| word.len() == 16)
        .expect(&told);
    eventually("the log", || {
        let log = sandbox.cubby(["log", "--output", "--json"]).stdout;
        log.lines()
            .any(|record| record.contains(id) && record.contains("innards"))
            .then_some(())
    });
}

#[test]
fn a_signal_ends_listeners_and_then_the_server() {
    let mut server = Server::open(&Sandbox::new());
    let mut stream = server
        .stateless("subscriptions/listen", json!({ "notifications": {} }))
        .send();
    stream.message();
    kill_process(
        Pid::from_raw(server.process.pid() as i32).unwrap(),
        Signal::TERM,
    )
    .unwrap();
    assert_eq!(stream.message()["result"]["resultType"], "complete");
    assert!(server.process.close().success());
}

#[test]
fn an_address_that_is_taken_is_an_error() {
    let sandbox = Sandbox::new();
    let server = Server::open(&sandbox);
    assert_mentions(
        sandbox.cubby(["serve", "--http", &server.address]).fails(),
        "can't listen on",
    );
}

#[test]
fn a_batch_is_held_to_its_headers_too() {
    let server = Server::open(&fixtures(""));
    let mut params = call("echo_echo", json!({"text": "hello"}));
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": LATEST,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let hidden = request(2, "tools/call", params);
    let batch = server.post(json!([request(1, "ping", json!({})), hidden]));
    let refused = batch.header("mcp-name", "another").send().failure();
    assert_eq!(refused, server.post(hidden).send().failure());
    assert_eq!(refused.0, 400);
}
