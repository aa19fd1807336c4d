//! Compression, and the limits on size, number and time.

use serde_json::json;

use super::server::{CODINGS, Server, compress, head, reply, trickle};
use super::*;

const SMALL_BODIES: &str = "[limits]\nhttp_body_size = \"8KiB\"";
const LIMIT: usize = 8 << 10;

/// Answers `/CODING/LENGTH`.
fn compressing() -> Server {
    Server::http(|request| {
        let (coding, length) = request.target[1..].split_once('/').unwrap();
        let text = "x".repeat(length.parse().unwrap());
        match coding {
            "plain" => reply(200, &[], text),
            _ => reply(200, &[("content-encoding", coding)], compress(coding, text)),
        }
    })
}

#[test]
fn the_host_decodes_unless_the_plugin_names_an_encoding() {
    let server = compressing();
    let origin = server.origin();
    let mut client = spy(&[&origin], "").serve();
    for coding in CODINGS {
        let seen = send(
            &mut client,
            json!({"origin": origin, "path": format!("/{coding}/5")}),
        );
        assert_has(&server.last().header("accept-encoding"), coding);
        assert_eq!(
            (&seen["body"], &seen["headers"]),
            (&json!("xxxxx"), &json!({}))
        );
    }
    let headers = json!([["accept-encoding", "gzip"]]);
    let seen = send(
        &mut client,
        json!({"origin": origin, "path": "/gzip/5", "headers": headers}),
    );
    assert_eq!(server.last().header("accept-encoding"), "gzip");
    assert_eq!(seen["headers"]["content-encoding"], "gzip");
    assert_eq!(
        seen["body"],
        *String::from_utf8_lossy(&compress("gzip", "xxxxx"))
    );
}

#[test]
fn a_compressed_body_may_be_empty_or_in_members_but_not_cut_short() {
    let server = Server::http(|request| {
        let member = compress("gzip", "ab");
        let body = match &*request.target {
            "/empty" => Vec::new(),
            "/twice" => member.repeat(2),
            _ => member[..member.len() - 4].to_vec(),
        };
        trickle(&[("content-encoding", "GZIP")], &body, &[])
    });
    let mut client = spy(&[&server.origin()], "").serve();
    let plan = |path| json!({"origin": server.origin(), "path": path});
    assert_eq!(send(&mut client, plan("/empty"))["body"], "");
    assert_eq!(send(&mut client, plan("/twice"))["body"], "abab");
    assert_has(
        &fail(&mut client, plan("/cut")),
        "HttpResponseContentCoding",
    );
}

#[test]
fn a_reply_past_the_limit_is_refused_however_well_it_compresses() {
    let server = compressing();
    let mut client = spy(&[&server.origin()], SMALL_BODIES).serve();
    for coding in CODINGS.into_iter().chain(["plain"]) {
        let plan =
            |length| json!({"origin": server.origin(), "path": format!("/{coding}/{length}")});
        assert_eq!(send(&mut client, plan(LIMIT))["body"], "x".repeat(LIMIT));
        assert_has(&fail(&mut client, plan(LIMIT + 1)), "limits.http_body_size");
    }
}

#[test]
fn an_upload_past_the_limit_is_refused_whether_or_not_it_is_declared() {
    let server = Server::hello();
    let mut client = spy(&[&server.origin()], SMALL_BODIES).serve();
    for declared in [true, false] {
        let plan = |length: usize| {
            let headers = Vec::from_iter(declared.then(|| ("content-length", length.to_string())));
            json!({"origin": server.origin(), "method": "PUT", "upload": length, "headers": headers})
        };
        send(&mut client, plan(LIMIT));
        let refusal = fail(&mut client, plan(LIMIT + 1));
        assert_has(&refusal, "HttpRequestBodySize");
        assert_has(&refusal, "limits.http_body_size");
    }
    let lengths: Vec<_> = server.requests().iter().map(|r| r.body_length).collect();
    assert_eq!(lengths, [LIMIT as u64; 2]);
}

#[test]
fn a_call_may_have_only_so_many_requests_open() {
    let server = Server::hello();
    let mut client = spy(&[&server.origin()], "").serve();
    let hoard = |count| json!({"plan": {"origin": server.origin()}, "count": count, "rounds": 10});
    assert_has(
        &client.fails("spy_hoard", hoard(33)),
        "A call may have 32 open at once",
    );
    assert_eq!(client.ok("spy_hoard", hoard(32)), "done");
}

/// Never finishes a reply, and starts one only for `/started`.
fn stalling() -> Server {
    Server::http(|request| match &*request.target {
        "/started" => head(200, &[("content-length", "1")]).into_bytes(),
        _ => Vec::new(),
    })
}

#[test]
fn a_cancelled_call_closes_its_connections() {
    let server = stalling();
    let mut client = spy(&[&server.origin()], "timeout = \"1h\"").serve();
    for (path, count) in [("/", 1), ("/started", 2)] {
        let plan = json!({"origin": server.origin(), "path": path});
        let id = client.start_call("spy_send", json!({"plan": plan}));
        eventually("the request", || {
            (server.requests().len() == count).then_some(())
        });
        client.notify("notifications/cancelled", json!({"requestId": id}));
        eventually("the connection to close", || {
            (server.closed() == count).then_some(())
        });
    }
}

#[test]
fn a_plugins_own_timeouts_are_kept() {
    let server = stalling();
    let origin = server.origin();
    let mut client = spy(&[&origin], "").serve();
    let silent = json!({"origin": origin, "first_byte_ms": 20});
    let stalled = json!({"origin": origin, "path": "/started", "between_bytes_ms": 20});
    for plan in [silent, stalled] {
        assert_has(&fail(&mut client, plan), "ConnectionReadTimeout");
    }
}
