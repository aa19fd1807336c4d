//! When an instance starts, whose it is, and what ends it.

use super::*;
use crate::mcp::web::Team;

const LOST: &str = "What it held in memory is lost.";

fn count(client: &mut Client) -> String {
    client.ok("count", json!({}))
}

#[test]
fn lists_start_no_instance() {
    let sandbox = server("");
    let before = sandbox.cubby(["log", "--output"]).ok();
    let mut client = sandbox.serve();
    assert!(client.tool_names().contains(&"odd_name".to_owned()));
    assert_eq!(
        client.result("prompts/list", json!({}))["prompts"][0]["name"],
        "greet"
    );
    assert_eq!(
        client.result("resources/list", json!({}))["resources"][0]["uri"],
        "count://now"
    );
    client.close();
    let starts = |log: &str| log.matches("Listening on stdio").count();
    assert_eq!(starts(&before), 1);
    assert_eq!(starts(&sandbox.cubby(["log", "--output"]).ok()), 1);
}

#[test]
fn each_caller_has_an_instance_that_keeps_its_memory() {
    let team = Team::of(&server(""), ["first", "second"]);
    let counts =
        ["first", "first", "second", "first"].map(|it| text(&team.call(it, "count", json!({}))));
    assert_eq!(counts, ["1", "2", "1", "3"]);
}

#[test]
fn a_call_that_waits_holds_up_no_other() {
    let mut client = server("").serve();
    let held = client.start(
        "tools/call",
        json!({"name": "hold", "_meta": {"progressToken": 1}}),
    );
    client.incoming("notifications/progress");
    assert_eq!(count(&mut client), "1");
    client.ok("release", json!({}));
    assert_eq!(text(&client.response(held)["result"]), "released");
}

#[test]
fn a_server_that_fails_is_restarted_and_the_error_says_so() {
    let mut client =
        server("timeout = '2s'\nmemory = '32MiB'\n[limits]\nresult_size = '4MiB'").serve();
    for (tool, cause) in [
        ("exit", "it exited with status 1"),
        ("spin", "it ran for longer than 2s"),
        ("flood", "does not read the answers"),
        ("hoard", "The limit is `memory`"),
        ("gush", "`limits.result_size`"),
    ] {
        assert_eq!(count(&mut client), "1");
        let error = client.fails(tool, json!({"bytes": 5 << 20}));
        assert_mentions(&error, cause);
        assert_mentions(&error, LOST);
    }
    assert_eq!(count(&mut client), "1");
}

#[test]
fn a_slow_call_is_cancelled_and_its_server_keeps_its_memory() {
    let mut client = server("timeout = '2s'").serve();
    count(&mut client);
    let error = client.fails("hold", json!({}));
    assert!(
        error.contains("it ran for longer") && !error.contains(LOST),
        "{error}"
    );
    assert_eq!(count(&mut client), "2");

    let held = client.start(
        "tools/call",
        json!({"name": "hold", "_meta": {"progressToken": 1}}),
    );
    client.incoming("notifications/progress");
    client.notify("notifications/cancelled", json!({"requestId": held}));
    eventually("both cancellations", || {
        (heard(&mut client, "notifications/cancelled").len() == 2).then_some(())
    });
}

#[test]
fn a_server_does_nothing_between_calls() {
    let sandbox = server("write = ['../work']");
    let (mut client, path) = (sandbox.serve(), sandbox.work().join("late"));
    client.ok("linger", json!({"path": path}));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(!path.exists());
    count(&mut client);
    client.close();
    let last = records(&sandbox, &[]).pop().unwrap();
    assert_eq!(
        (&last["name"], &last["files"]),
        (&json!("count"), &json!([path]))
    );
}

#[test]
fn a_change_of_settings_ends_the_instance() {
    let sandbox = server("read = ['../work']");
    let (mut client, path) = (sandbox.serve(), sandbox.write("work/note", "hello"));
    count(&mut client);
    assert_eq!(client.ok("read", json!({"path": path})), "hello");
    sandbox.config("[plugins.server]\nprefix = ''");
    let refusal = client.fails("read", json!({"path": path}));
    assert_mentions(refusal, "as its file or its settings changed");
    assert_eq!(count(&mut client), "1");
}

#[test]
fn an_idle_instance_gives_way_when_memory_is_short() {
    let team = Team::of(
        &server("").config("[plugins.server]\nprefix = ''\n[limits]\ntotal_memory = '32MiB'"),
        ["idle", "busy"],
    );
    let call = |caller, tool| {
        let result = team.call(caller, tool, json!({}));
        assert_ne!(result["isError"], true, "{result}");
        text(&result)
    };
    assert_eq!(call("idle", "count"), "1");
    // Several times, as the call and the shortage come in either order.
    for _ in 0..10 {
        let reply = eventually("a new instance", || {
            // The shortage lasts only until this instance is idle too.
            call("busy", "hoard");
            Some(call("idle", "count")).filter(|reply| reply.starts_with("1\n"))
        });
        assert_mentions(&reply, "as memory was short");
        assert_mentions(&reply, LOST);
    }
}

#[test]
fn a_server_cannot_keep_itself_running_by_announcing_changes() {
    let sandbox = server("");
    let listings = || {
        let all = records(&sandbox, &[]);
        all.iter().filter(|it| it["method"] == "list").count()
    };
    let (before, mut client) = (listings(), sandbox.serve());
    client.ok("nag", json!({}));
    eventually("a listing on the record", || {
        (listings() > before).then_some(())
    });
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(listings(), before + 1);
}

#[test]
fn a_secret_that_is_set_reaches_a_running_server() {
    let sandbox = server("env = { KEY = '${secret:key}' }");
    let mut client = sandbox.serve();
    for key in ["first-key", "second-key"] {
        Run::of(&mut sandbox.command(["secret", "set", "key"]), key).ok();
        assert_mentions(client.ok("surroundings", json!({})), key);
    }
}

#[test]
fn a_caller_gets_no_resources_that_were_listed_with_anothers_files() {
    for (table, lists) in [("", 0), ("read = ['../work']", 1)] {
        let sandbox = server(table);
        let team = Team::of(&sandbox, ["first"]);
        team.ask("first", "resources/list", json!({}));
        let heard = text(&team.call("first", "heard", json!({})));
        assert_eq!(heard.matches("resources/list").count(), lists, "{table}");
    }
}
