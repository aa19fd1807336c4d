//! Servers that repeat a credential to the plugin.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::credentials::{BEARER, credential};
use super::server::{CODINGS, Server, compress, reply, trickle};
use super::*;

const SECRET: &str = "hunter2/\"x+y=";
const MASKED: &str = "Bearer *************";

fn holding(server: &Server, keys: &str) -> Sandbox {
    let sandbox = spy(&[&server.origin()], &credential(server, keys));
    set_secret(&sandbox, "key", SECRET).ok();
    sandbox
}

fn get(server: &Server, path: &str) -> Value {
    json!({"origin": server.origin(), "path": path})
}

#[test]
fn an_echo_is_masked_in_headers_trailers_and_a_body_split_into_bytes() {
    let server = Server::http(|request| {
        let token = request.header("authorization");
        let body = json!({"you sent": token}).to_string();
        trickle(
            &[("x-echo", &token)],
            body.as_bytes(),
            &[("x-late", &token)],
        )
    });
    let seen = send(&mut holding(&server, BEARER).serve(), get(&server, "/"));
    assert_eq!(
        server.last().header("authorization"),
        format!("Bearer {SECRET}")
    );
    assert_eq!(seen["headers"]["x-echo"], MASKED);
    assert_eq!(seen["trailers"]["x-late"], MASKED);
    assert_eq!(seen["body"], format!(r#"{{"you sent":"{MASKED}*"}}"#));
}

#[test]
fn a_changed_secret_is_masked_too_even_as_the_name_of_a_header() {
    let server = Server::http(|request| {
        let token = request.header("x-key");
        reply(200, &[(&token, "seen")], &token)
    });
    let sandbox = holding(&server, "header = 'X-Key'\nvalue = '${secret:key}'");
    let mut client = sandbox.serve();
    for value in ["First", "Other"] {
        set_secret(&sandbox, "key", value).ok();
        let seen = send(&mut client, get(&server, "/"));
        assert_eq!(seen["body"], "*****");
        assert_eq!(seen["headers"], json!({"content-length": "5"}));
    }
}

#[test]
fn a_query_parameter_is_masked_in_a_redirect() {
    let server = Server::http(|request| reply(302, &[("location", &request.target)], ""));
    let mut client = holding(&server, "query = 'key'\nvalue = '${secret:key}'").serve();
    let seen = send(&mut client, get(&server, "/a"));
    assert_eq!(server.last().target, "/a?key=hunter2%2F%22x%2By%3D");
    assert_eq!(seen["headers"]["location"], "/a?key=*********************");
}

#[test]
fn a_basic_login_is_encoded_by_the_host_and_masked_in_both_forms() {
    let server = Server::http(|request| {
        let header = request.header("authorization");
        let login = BASE64_STANDARD.decode(&header["Basic ".len()..]).unwrap();
        reply(200, &[("x-echo", &header)], login)
    });
    let sandbox = holding(&server, "basic = true\nvalue = '${secret:key}'");
    set_secret(&sandbox, "key", "me:hunter2").ok();
    let seen = send(&mut sandbox.serve(), get(&server, "/"));
    assert_eq!(
        server.last().header("authorization"),
        "Basic bWU6aHVudGVyMg=="
    );
    assert_eq!(seen["headers"]["x-echo"], "Basic **************==");
    assert_eq!(seen["body"], "**********");
}

#[test]
fn a_compressed_echo_is_masked_even_if_the_plugin_asks_to_decode_it_itself() {
    let server = Server::http(|request| {
        let coding = &request.target[1..];
        let body = compress(coding, request.header("authorization"));
        trickle(&[("content-encoding", coding)], &body, &[])
    });
    let mut client = holding(&server, BEARER).serve();
    for coding in CODINGS {
        let mut plan = get(&server, &format!("/{coding}"));
        plan["headers"] = json!([["accept-encoding", "lzma"], ["accept-charset", "utf-16"]]);
        assert_eq!(send(&mut client, plan)["body"], MASKED);
        assert!(!server.last().header("accept-encoding").contains("lzma"));
        assert_eq!(server.last().header("accept-charset"), "");
    }
}

#[test]
fn a_reply_that_the_host_cannot_search_is_refused() {
    let server = Server::http(|request| {
        let token = request.header("authorization");
        let (once, gzip) = (compress("gzip", &token), ("content-encoding", "gzip"));
        match &*request.target {
            "/unknown" => reply(200, &[("content-encoding", "lzma")], once),
            "/twice" => reply(200, &[gzip, gzip], compress("gzip", once)),
            "/transfer" => trickle(&[("transfer-encoding", "gzip")], &once, &[]),
            "/piece" => reply(206, &[("content-range", "bytes 0-1/20")], "hu"),
            _ => reply(206, &[("content-type", "multipart/byteranges")], "hu"),
        }
    });
    let mut guarded = holding(&server, BEARER).serve();
    let mut plain = spy(&[&server.origin()], "").serve();
    for path in ["/unknown", "/twice", "/transfer", "/piece", "/pieces"] {
        assert_has(
            &fail(&mut guarded, get(&server, path)),
            "partial or in an unknown encoding",
        );
        send(&mut plain, get(&server, path));
    }
}

#[test]
fn a_range_of_bytes_is_not_asked_for_but_a_range_of_items_is() {
    let server = Server::http(|request| match &*request.header("range") {
        "0-9" => reply(206, &[("content-range", "0-9/50")], "ten items"),
        _ => reply(200, &[], request.header("authorization")),
    });
    let plan = |range| json!({"origin": server.origin(), "headers": [["range", range]]});
    let mut client = holding(&server, BEARER).serve();
    assert_eq!(send(&mut client, plan("Bytes=7-8"))["body"], MASKED);
    assert_eq!(server.last().header("range"), "");
    assert_eq!(send(&mut client, plan("0-9"))["body"], "ten items");

    send(&mut spy(&[&server.origin()], "").serve(), plan("bytes=7-8"));
    assert_eq!(server.last().header("range"), "bytes=7-8");
}

#[test]
fn a_reply_that_breaks_off_inside_an_echo_shows_none_of_it() {
    let server = Server::http(|request| {
        let whole = trickle(&[], request.header("authorization").as_bytes(), &[]);
        [&whole[..whole.len() - 17], b"no chunk\r\n"].concat()
    });
    let failure = fail(&mut holding(&server, BEARER).serve(), get(&server, "/"));
    assert_has(&failure, "after []");
}

#[test]
fn a_credential_is_in_no_log_and_no_file_but_its_own() {
    let server = Server::http(|request| match request.target.contains("broken") {
        true => format!("{}\r\n\r\n", request.target).into_bytes(),
        false => reply(200, &[], &request.target),
    });
    let keys = "query = 'key'\nvalue = '${secret:key}'\n[audit]\nvalues = true";
    let sandbox = holding(&server, keys);
    let mut client = serve_with(&sandbox, &[("CUBBY_LOG", "trace")]);
    let mut shown = send(&mut client, get(&server, "/")).to_string();
    shown += &fail(&mut client, get(&server, "/broken"));
    client.close();
    shown += &client.stderr();
    shown += &sandbox.cubby(["inspect", "spy", "--json"]).ok();
    assert!(!shown.contains("hunter2"), "{shown}");
    assert_eq!(
        files_with("hunter2", &sandbox.home().join("data")),
        ["key.json"]
    );
    assert!(!files_with("key=***", &sandbox.home().join("data")).is_empty());
}

fn files_with(text: &str, folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            names.extend(files_with(text, &entry.path()));
        } else if String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).contains(text) {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    names
}
