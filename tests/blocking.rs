//! A file system that hangs holds up only the call that uses it.

use std::path::Path;

use serde_json::json;

use crate::gate::records;
use crate::mcp::web::Server;
use crate::mcp::{assert_mentions, call};
use crate::support::*;

fn with_files(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new().install("echo");
    sandbox.cubby(["add", "filesystem", "--yes"]).ok();
    sandbox.config(format!(
        "[plugins.filesystem]\nprefix = ''\nwrite = ['../work']\n{settings}"
    ));
    sandbox.cubby(["list"]).ok();
    sandbox
}

/// A server whose every `syscall` on `path` takes `seconds`, as on a frozen disk.
fn delayed(
    sandbox: &Sandbox,
    syscall: &str,
    path: &Path,
    seconds: u32,
    arguments: &[&str],
) -> Client {
    let strace = [
        "strace",
        "--follow-forks",
        "--seccomp-bpf",
        "--output=/dev/null",
        &format!("--trace={syscall}"),
        &format!("--inject={syscall}:delay_enter={seconds}s"),
        "-P",
        path.to_str().unwrap(),
        // Or the server would outlive a tracer that is killed.
        "setpriv",
        "--pdeathsig=KILL",
    ];
    sandbox.spawn(&mut sandbox.wrapped(&strace, arguments))
}

/// No folder can be made for as long as the test lasts.
fn hanging(arguments: &[&str]) -> (Sandbox, Client) {
    let sandbox = with_files("timeout = '10s'");
    let server = delayed(&sandbox, "mkdirat", &sandbox.work(), 1000, arguments);
    (sandbox, server)
}

/// More than the server has threads.
fn many() -> impl Iterator<Item = serde_json::Value> {
    let count = std::thread::available_parallelism().unwrap().get().min(32) + 4;
    (0..count).map(|number| json!({"path": format!("new-{number}")}))
}

#[test]
fn on_stdio_it_times_out_and_the_rest_goes_on() {
    let (sandbox, mut client) = hanging(&["serve"]);
    client.open(WITH_HANDSHAKE, json!({}));
    sandbox.write("work/a.txt", "Still here.");
    client.ok("list_directory", json!({"path": "."}));
    let stuck = Vec::from_iter(many().map(|it| client.start_call("create_directory", it)));
    for id in stuck {
        let result = client.response(id)["result"].take();
        assert_eq!(result["isError"], true);
        assert_mentions(text(&result), "has not answered it within its limit of 10s");
    }
    client.result("ping", json!({}));
    assert_eq!(client.ok("echo_echo", json!({"text": "hello"})), "hello");
    let read = client.ok("read_text_file", json!({"path": "a.txt"}));
    assert_eq!(read, "Still here.");
    // It takes many time slices.
    sandbox.write("work/long.txt", "line\n".repeat(1 << 20) + "needle");
    let found = client.ok(
        "search_content",
        json!({"path": "long.txt", "pattern": "^n"}),
    );
    assert_mentions(found, "needle");
}

#[test]
fn over_http_the_probes_still_answer() {
    let (_sandbox, process) = hanging(&["serve", "--http", "0", "--no-auth"]);
    let server = Server::of(process);
    let list = call("list_directory", json!({"path": "."}));
    server.stateless("tools/call", list).send().result();
    let create = |it| server.stateless("tools/call", call("create_directory", it));
    for stuck in Vec::from_iter(many().map(|it| create(it).start())) {
        let result = crate::mcp::web::Response::read(stuck).result();
        assert_mentions(text(&result), "has not answered");
    }
    assert_eq!(server.request("GET", "/healthz").send().status, 200);
}

#[test]
fn a_stuck_call_is_recorded_and_keeps_its_slot() {
    let sandbox = with_files("timeout = '4s'\ncalls = 1");
    let mut client = delayed(&sandbox, "mkdirat", &sandbox.work(), 1000, &["serve"]);
    client.open(WITH_HANDSHAKE, json!({}));
    let error = client.fails("create_directory", json!({"path": "new"}));
    assert_mentions(error, "has not answered");
    let error = client.fails("list_directory", json!({"path": "."}));
    assert_mentions(error, "plugins.filesystem.calls is reached");
    assert_eq!(records(&sandbox, &["--tool", "create_directory"]).len(), 1);
}

#[test]
fn a_log_that_hangs_holds_up_no_call() {
    let sandbox = with_files("");
    sandbox.cubby(["call", "echo_echo", r#"{"text": ""}"#]).ok();
    let mut files = std::fs::read_dir(sandbox.home().join("data/audit")).unwrap();
    let is_log = |file: &std::path::PathBuf| file.extension() == Some("jsonl".as_ref());
    let log = files.find_map(|entry| Some(entry.unwrap().path()).filter(is_log));
    let mut client = delayed(&sandbox, "write", &log.unwrap(), 1000, &["serve"]);
    client.open(WITH_HANDSHAKE, json!({}));
    client.ok("create_directory", json!({"path": "new"}));
    for _ in 0..500 {
        assert_eq!(client.ok("echo_echo", json!({"text": "hello"})), "hello");
    }
    assert_eq!(records(&sandbox, &[]).len(), 1);
}

#[test]
fn calls_that_are_sent_together_begin_in_their_order() {
    let sandbox = Sandbox::new();
    sandbox.cubby(["add", "filesystem", "--yes"]).ok();
    let mut client = sandbox.serve();
    client.ok("create_directory", json!({"path": "first"}));
    let mut ids = Vec::new();
    for number in 0..10 {
        let (folder, file) = (format!("{number}"), format!("{number}/file"));
        ids.push(client.start_call("create_directory", json!({"path": folder})));
        ids.push(client.start_call(
            "write_file",
            json!({"path": file, "content": "x".repeat(100_000)}),
        ));
        ids.push(client.start_call("get_file_info", json!({"path": file})));
        let old = format!("old-{number}");
        sandbox.write(format!("work/{old}"), "");
        ids.push(client.start_call("read_text_file", json!({"path": old})));
        let moved = json!({"source": old, "destination": format!("{number}/moved")});
        ids.push(client.start_call("move_file", moved));
    }
    for id in ids {
        let result = client.response(id)["result"].take();
        assert_eq!(result["isError"], false, "{result}");
    }
}
