//! One budget bounds what calls, unread replies and the compiler take together.

use serde_json::json;

use crate::mcp::web::{Response, Team};
use crate::mcp::{assert_mentions, call};
use crate::support::*;

/// The plugins are compiled before the budget is set.
fn with_budget(mib: u64, settings: &str) -> Sandbox {
    let sandbox = Sandbox::new().install("unruly").install("echo");
    sandbox.cubby(["list"]).ok();
    sandbox.config(format!("[limits]\ntotal_memory = '{mib}MiB'\n{settings}"))
}

#[test]
fn calls_wait_for_memory_and_all_end() {
    let mut client = with_budget(128, "timeout = '10m'").serve();
    client.ok("echo_echo", json!({"text": ""}));
    let at_rest = client.peak_mib();
    // Together they take 3 GiB.
    let ids = [(); 32].map(|()| client.start_call("unruly_allocate", json!({"mib": 96})));
    for id in ids {
        let result = client.response(id)["result"].take();
        assert_eq!(result["isError"], false, "{result}");
    }
    // The budget, one call past it, and 8 MiB that each of 16 free slots keeps.
    let grown = client.peak_mib() - at_rest;
    assert!(grown < 128 + 96 + 128 + 32, "{grown} MiB");
}

#[test]
fn a_caller_that_reads_no_replies_holds_up_only_itself() {
    let settings = "inline_result_size = '32MiB'\n[plugins.echo]\ntimeout = '1s'";
    let team = Team::of(&with_budget(64, settings), ["deaf", "other"]);
    let gush = call("unruly_gush", json!({"kib": 20 << 10}));
    let unread = team.start("deaf", team.server.stateless("tools/call", gush));
    unread.peek(&mut [0]).unwrap();

    let echo = |caller| text(&team.call(caller, "echo_echo", json!({"text": "hello"})));
    assert_mentions(echo("deaf"), "`limits.total_memory`, which is 64.0 MiB");
    assert_eq!(echo("other"), "hello");
    assert_eq!(text(&Response::read(unread).result()).len(), 20 << 20);
    assert_eq!(echo("deaf"), "hello");
}

#[test]
fn a_small_file_that_swells_the_compiler_is_refused() {
    // The compiler notes each local for each block that it is live across.
    const COUNT: usize = 25_000;
    let branches = "(if (global.get 0) (then))".repeat(COUNT);
    let uses = String::from_iter((0..COUNT).map(|it| format!("(global.set 0 (local.get {it}))")));
    let text = format!(
        r#"(component
            (core module $m
                (global (mut i32) (i32.const 0))
                (func (export "run") (local {}) {branches} {uses}))
            (core instance $i (instantiate $m))
            (func (export "run") (canon lift (core func $i "run"))))"#,
        "i32 ".repeat(COUNT)
    );
    let sandbox = Sandbox::new().config("limits.total_memory = '256MiB'");
    sandbox.write("home/plugins/swells.wasm", wat::parse_str(text).unwrap());
    let reason = || {
        let listed = sandbox.cubby(["list"]);
        listed.stdout + &listed.stderr
    };
    assert_mentions(
        reason(),
        "more than 256.0 MiB of memory. The limit is `limits.total_memory`",
    );
    sandbox.config("limits.total_memory = '4GiB'");
    assert_mentions(
        reason(),
        "more than 1.0 GiB of memory, which is the fixed limit",
    );
}
