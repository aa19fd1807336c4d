//! MCP servers that run as WASI commands, and remote ones. `tests/servers` has real ones from npm and PyPI.

mod lifetime;
mod messages;
mod placeholders;
mod remote;

use serde_json::{Value, json};

use crate::gate::records;
use crate::mcp::assert_mentions;
use crate::support::*;

/// A home with the fixture under its own names for its tools. `table` goes on in its table.
fn server(table: &str) -> Sandbox {
    let sandbox = Sandbox::new().install("server");
    let sandbox = sandbox.config(format!("[plugins.server]\nprefix = ''\n{table}"));
    sandbox.cubby(["list"]).ok();
    sandbox
}

/// What the caller's instance has been sent with this method.
fn heard(client: &mut Client, method: &str) -> Vec<Value> {
    let mut all: Vec<Value> = serde_json::from_str(&client.ok("heard", json!({}))).unwrap();
    all.retain(|message| message["method"] == method);
    all
}

#[test]
fn a_server_gets_its_arguments_and_variables_and_nothing_of_the_hosts() {
    let mut client = server("args = ['--db', 'a b']\nenv = { UNITS = 'metric' }").serve();
    let seen: Value = serde_json::from_str(&client.ok("surroundings", json!({}))).unwrap();
    let expected = json!({"args": ["server", "--db", "a b"], "env": {"UNITS": "metric"}});
    assert_eq!(seen, expected);
}

#[test]
fn a_server_reaches_only_its_grants_and_each_call_has_its_own_record() {
    let sandbox = server("write = ['../work']");
    let (key, note) = (
        sandbox.write("user/.ssh/id_ed25519", "key"),
        sandbox.work().join("note"),
    );
    let mut client = sandbox.serve();
    assert_mentions(client.fails("read", json!({"path": key})), "server may not");
    client.ok("write", json!({"path": note, "text": "hello"}));
    assert_eq!(client.ok("read", json!({"path": note})), "hello");
    client.close();

    let mut calls = records(&sandbox, &[]);
    calls.retain(|record| record["method"] == "tool");
    let touched = |it: &Value| (it.get("refusals").is_some(), it["files"].clone());
    let expected = [
        (true, json!(null)),
        (false, json!([note])),
        (false, json!(null)),
    ];
    assert_eq!(Vec::from_iter(calls.iter().map(touched)), expected);
}

#[test]
fn what_a_call_may_write_is_counted_for_each_call() {
    let sandbox = server("write = ['../work']\n[limits]\nfile_writes = '4KiB'");
    let (mut client, path) = (sandbox.serve(), sandbox.work().join("note"));
    for _ in 0..3 {
        client.ok("write", json!({"path": path, "text": "x".repeat(3000)}));
    }
    let refusal = client.fails("write", json!({"path": path, "text": "x".repeat(5000)}));
    assert_mentions(refusal, "limits.file_writes");
}

#[test]
fn a_hint_reaches_the_client_and_counts_only_if_the_person_says_so() {
    let tool = |client: &mut Client, name: &str| {
        let list = client.result("tools/list", json!({}));
        let mut tools = list["tools"].as_array().unwrap().iter();
        tools.find(|tool| tool["name"] == name).unwrap().clone()
    };
    let mut client = server("approve = 'writes'").serve();
    assert_eq!(
        tool(&mut client, "count")["annotations"],
        json!({"readOnlyHint": true})
    );
    assert_eq!(tool(&mut client, "write")["annotations"], json!({}));
    assert_mentions(client.fails("count", json!({})), "approv");

    let mut client = server("approve = 'writes'\nreads = ['count']").serve();
    assert_eq!(client.ok("count", json!({})), "1");
}

#[test]
fn under_read_only_a_server_cannot_write_whatever_its_tools_count_as() {
    let sandbox = server("write = ['../work']\nreads = ['write']");
    let mut client = sandbox.spawn(&mut sandbox.command(["serve", "--read-only"]));
    client.open(WITH_HANDSHAKE, json!({}));
    assert!(!client.tool_names().contains(&"count".to_owned()));
    let path = sandbox.work().join("note");
    client.fails("write", json!({"path": path, "text": ""}));
    assert!(!path.exists());
}

#[test]
fn a_server_that_needs_a_file_to_start_says_how_to_grant_it_and_then_loads() {
    let sandbox = Sandbox::new().install("server");
    let file = sandbox.write("work/settings", "these settings");
    sandbox.config(format!("[plugins.server]\nenv = {{ START = {file:?} }}"));
    let failure = sandbox.cubby(["inspect", "server"]).fails();
    assert_mentions(&failure, "cubby started it as an MCP server");
    assert_mentions(&failure, "cubby allow server --read");

    sandbox
        .cubby(["allow", "server", "--read", file.to_str().unwrap()])
        .ok();
    assert_eq!(sandbox.cubby(["call", "server_count"]).ok(), "1\n");
    let log = sandbox.cubby(["log", "--output"]).ok();
    assert_mentions(&log, "printed: started with these settings");
    assert_mentions(&log, "printed: Listening on stdio");
}

#[test]
fn a_module_for_wasi_preview_1_is_served() {
    let line = |id: u8, result: Value| json!({"jsonrpc": "2.0", "id": id, "result": result});
    let info = json!({"name": "old", "version": "1"});
    let hello =
        json!({"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": info});
    let both = json!({"tools": [{"name": "say"}], "content": [{"type": "text", "text": "hello"}]});
    let [first, second] = [line(0, hello), line(1, both)].map(|line| format!("{line}\n"));
    let module = format!(
        r#"(module
            (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
            (memory (export "memory") 1)
            (data (i32.const 1024) {first:?})
            (data (i32.const 2048) {second:?})
            (func $buffer (param $at i32) (param $length i32)
                (i32.store (i32.const 0) (local.get $at))
                (i32.store (i32.const 4) (local.get $length)))
            (func $skip_line
                (call $buffer (i32.const 16) (i32.const 1))
                (loop $next
                    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
                    (br_if $next (i32.eqz (i32.load (i32.const 8))))
                    (br_if $next (i32.ne (i32.load8_u (i32.const 16)) (i32.const 10)))))
            (func $say (param i32 i32)
                (call $buffer (local.get 0) (local.get 1))
                (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
            (func (export "_start")
                (call $skip_line)
                (call $say (i32.const 1024) (i32.const {}))
                (call $skip_line)
                (call $skip_line)
                (call $say (i32.const 2048) (i32.const {}))))"#,
        first.len(),
        second.len()
    );
    let sandbox = Sandbox::new();
    sandbox.write("home/plugins/old.wasm", wat::parse_str(module).unwrap());
    assert_eq!(sandbox.cubby(["call", "old_say"]).ok(), "hello\n");
}

#[test]
fn a_refusal_is_told_once_unless_the_call_fails() {
    let sandbox = server("");
    let arguments = json!({"path": sandbox.write("work/note", "")});
    let mut client = sandbox.serve();
    assert_mentions(client.ok("peek", arguments.clone()), "server may not");
    assert_eq!(client.ok("peek", arguments.clone()), "false");
    assert_mentions(client.fails("read", arguments), "server may not");
}
