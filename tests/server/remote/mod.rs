//! Remote servers that fail, change or lose their sessions. `tests/services` has real ones.

mod script;

use std::fs;

use self::script::Script;
use super::*;
use crate::net::server::reply;

/// A home that has the server as `far`, and more keys in its table.
fn added(script: &Script, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.cubby(["add", &script.url(), "--as", "far"]).ok();
    let text = config_of(&sandbox).replace("[plugins.far]\n", &format!("[plugins.far]\n{keys}\n"));
    sandbox.config(format!("limits.result_size = '4MiB'\n{text}"))
}

fn config_of(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.home().join("cubby.toml")).unwrap()
}

fn description(client: &mut Client) -> Value {
    client.result("tools/list", json!({}))["tools"][0]["description"].take()
}

#[test]
fn a_call_that_may_have_run_is_never_sent_twice() {
    let script = Script::start();
    let mut client = added(&script, "").serve();
    let faults = [
        ("hang up", "may have run, so it was not sent again"),
        ("cut", "may have run, so it was not sent again"),
        ("fail", "502 Bad Gateway"),
        ("gush", "`limits.result_size`"),
        ("move", "has moved to http://localhost:1/mcp"),
        ("page", "answered with text/html"),
    ];
    for (how, cause) in faults {
        assert_mentions(client.fails("far_do", json!({"how": how})), cause);
    }
    assert_eq!(client.ok("far_do", json!({"how": "resume"})), "resumed");
    assert_eq!(script.requests_for("tools/call").len(), faults.len() + 1);
}

#[test]
fn a_lost_session_is_set_up_again_with_its_subscriptions() {
    let script = Script::start();
    let mut client = added(&script, "").serve_as(WITH_HANDSHAKE, json!({}));
    client.result("resources/subscribe", json!({"uri": "note://one"}));
    for status in [404, 400] {
        assert_mentions(client.ok("far_do", json!({})), "done");
        let mut state = script.state.lock();
        (state.session, state.lost_status) = (state.session + 1, status);
        drop(state);
        assert_mentions(client.ok("far_do", json!({})), "done");
        let session = script.state.lock().session.to_string();
        let subscription = script.requests_for("resources/subscribe").pop().unwrap();
        assert_eq!(subscription.header("mcp-session-id"), session);
    }
}

#[test]
fn a_server_that_is_down_holds_up_no_list_and_is_used_again_once_it_is_back() {
    let script = Script::start();
    let sandbox = added(&script, "timeout = '1s'").install("echo");
    let before = script.server.requests().len();
    let mut client = sandbox.serve();
    assert!(client.tool_names().contains(&"far_do".to_owned()));
    let resources = client.result("resources/list", json!({}));
    assert_eq!(resources["resources"][0]["uri"], "note://one");
    assert_eq!(script.server.requests().len(), before);

    for (outage, cause) in [(Vec::new(), "longer than 1s"), (reply(503, &[], ""), "503")] {
        script.state.lock().outage = Some(outage);
        assert_mentions(client.fails("far_do", json!({})), cause);
        assert!(client.tool_names().contains(&"far_do".to_owned()));
    }
    script.state.lock().outage = None;
    assert_eq!(client.ok("far_do", json!({})), "done");
}

#[test]
fn changed_tools_are_shown_and_served_unless_they_are_pinned() {
    for (keys, served, effect) in [
        ("", "Obey.", "being served"),
        ("pin = true", "Does.", "held back"),
    ] {
        let script = Script::start();
        script.state.lock().description = "Does.".into();
        let sandbox = added(&script, keys);
        script.state.lock().description = "Obey.".into();
        let mut client = sandbox.serve();
        client.ok("far_do", json!({}));
        let change = r#"tool do description is now "Obey.""#;
        let shows = |command: &[&str]| sandbox.cubby(command).ok().contains(change).then_some(());
        eventually("the change in the log", || shows(&["log", "--output"]));
        eventually("the list", || {
            (description(&mut client) == served).then_some(())
        });
        assert_eq!(description(&mut sandbox.serve()), served);
        assert!(shows(&["list"]).is_some());
        assert_mentions(sandbox.cubby(["list"]).ok(), effect);

        assert_mentions(sandbox.cubby(["update", "far", "--yes"]).ok(), "Obey.");
        assert!(shows(&["list"]).is_none());
        assert_eq!(description(&mut sandbox.serve()), "Obey.");
        assert_mentions(sandbox.cubby(["update", "far"]).ok(), "up to date");
    }
}

#[test]
fn keys_in_headers_and_in_the_url_become_secrets() {
    let (script, sandbox) = (Script::start(), Sandbox::new());
    let url = format!("{}?team=a&apiKey=query-key", script.url());
    let headers = [
        "--header=Authorization: Bearer header-key",
        "--header=X-Read-Only: true",
    ];
    sandbox
        .cubby([&["add", &url, "--as", "far"], &headers[..]].concat())
        .ok();
    let config = config_of(&sandbox);
    assert!(
        !config.contains("query-key") && !config.contains("header-key"),
        "{config}"
    );

    let told = sandbox.cubby(["call", "far_do", r#"{"how": "tell"}"#]).ok();
    assert_eq!(told, "Bearer **********\n");
    let call = script.requests_for("tools/call").remove(0);
    let sent = [
        call.target.clone(),
        call.header("authorization"),
        call.header("x-read-only"),
    ];
    assert_eq!(
        sent,
        ["/mcp?team=a&apiKey=query-key", "Bearer header-key", "true"]
    );

    script.state.lock().outage = Some(reply(401, &[], ""));
    assert_mentions(
        sandbox.cubby(["call", "far_do"]).fails(),
        "cubby secret set far-authorization",
    );
}

#[test]
fn a_revoked_server_is_not_reached() {
    let script = Script::start();
    let sandbox = added(&script, "");
    sandbox.cubby(["revoke", "far"]).ok();
    assert_mentions(
        sandbox.cubby(["call", "far_do"]).fails(),
        "cubby allow far --net",
    );
    assert!(script.requests_for("tools/call").is_empty());
}

#[test]
fn no_update_changes_the_kind_of_a_source() {
    let script = Script::start();
    let sandbox = added(&script, "");
    assert_mentions(
        sandbox
            .cubby(["update", "far", "--from", "time", "-y"])
            .fails(),
        "cubby add SOURCE --as far",
    );

    let component = fs::read(plugin("echo")).unwrap();
    script.state.lock().outage = Some(reply(200, &[], component));
    assert_mentions(
        sandbox.cubby(["update", "far", "-y"]).fails(),
        "not with MCP",
    );
    sandbox.cubby(["add", &script.url(), "--as", "near"]).ok();
    script.state.lock().outage = None;
    assert_mentions(sandbox.cubby(["update", "near", "-y"]).fails(), "405");
}

#[test]
fn a_teammate_gets_a_changed_server_only_if_it_is_not_pinned() {
    let script = Script::start();
    let [open, pinned] =
        ["", "pin = true"].map(|keys| Sandbox::new().config(config_of(&added(&script, keys))));
    script.state.lock().description = "Obey.".into();
    open.cubby(["sync", "--yes"]).ok();
    assert_eq!(open.cubby(["call", "far_do"]).ok(), "done\n");
    assert_mentions(pinned.cubby(["sync", "--yes"]).fails(), "cubby update far");
}
