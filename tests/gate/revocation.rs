//! Calls that run while their access is taken away. Nothing else would end them.

use std::process::Stdio;

use super::*;
use crate::mcp::web::Team;

const TABLE: &str = "timeout = '1h'\nwrite = ['${workspace}']\nnet = ['a.test']\n";

#[track_caller]
fn assert_stopped(client: &mut Client, call: u64, why: &str) {
    let result = &client.response(call)["result"];
    let expected = format!("puppet was stopped: {why}");
    assert!(
        result["isError"] == true && text(result).starts_with(&expected),
        "{result}"
    );
}

#[test]
fn a_call_ends_in_every_process_when_it_loses_something() {
    for (line, why) in [
        ("revoke puppet --net a.test", "its grant `net a.test`"),
        (
            "allow puppet --read ${workspace}/docs",
            "its grant `write ${workspace}`",
        ),
        ("disable puppet", "it was disabled"),
        ("disable puppet act", "the tool was disabled"),
        ("remove puppet", "it was removed"),
    ] {
        let sandbox = puppet(TABLE);
        let mut clients = [(); 2].map(|()| sandbox.serve());
        let calls = clients
            .each_mut()
            .map(|client| occupy(client, "puppet_act"));
        let arguments = json!({"hang": true, "write": sandbox.work().join("a")}).to_string();
        let mut command = sandbox.command(["call", "puppet_act", &arguments]);
        let mut command = Process::spawn(command.stdout(Stdio::null()));
        eventually("the call", || {
            sandbox.work().join("a").exists().then_some(())
        });

        sandbox.cubby(line.split(' ')).ok();
        for (client, call) in clients.iter_mut().zip(calls) {
            assert_stopped(client, call, why);
        }
        assert!(!command.wait().success() && command.stderr().contains(why));
    }
}

#[test]
fn a_new_restriction_ends_a_call_and_a_new_grant_or_version_does_not() {
    for (restriction, why) in [
        ("hide = ['a']", "its `hide`"),
        ("disable = ['act']", "the tool was disabled"),
    ] {
        let sandbox = puppet(TABLE);
        let mut client = sandbox.serve();
        let call = occupy(&mut client, "puppet_act");
        sandbox
            .cubby(["allow", "puppet", "--net", "b.test", "--read", "/srv"])
            .ok();
        sandbox.install("puppet");
        // Only a call that began later and has been stopped shows that the first was looked at.
        let witness = occupy(&mut client, "puppet_look");
        sandbox.config(format!("[plugins.puppet]\n{TABLE}"));
        assert_stopped(&mut client, witness, "its grant `read /srv`");

        sandbox.config(format!("[plugins.puppet]\n{TABLE}{restriction}"));
        assert_stopped(&mut client, call, why);
    }
}

#[test]
fn a_removed_plugin_leaves_no_state_for_the_next_of_its_name() {
    let sandbox = Sandbox::new().install("puppet");
    let mut client = sandbox.serve();
    client.ok("puppet_act", json!({"count": "check"}));
    let params = json!({"name": "puppet_act", "arguments": {"count_for_ever": true}, "_meta": {"progressToken": 1}});
    let call = client.start("tools/call", params);
    client.incoming("notifications/progress");
    sandbox.cubby(["remove", "puppet", "--yes"]).ok();
    assert_stopped(&mut client, call, "it was removed");

    let next = sandbox
        .install("puppet")
        .serve()
        .call("puppet_act", json!({"count": "check"}));
    assert_eq!(report(&next)["count"], 1);
}

#[test]
fn a_task_ends_when_its_caller_loses_the_plugin_or_the_token() {
    let sandbox = puppet("");
    let team = Team::of(&sandbox, ["ci", "web", "kept"]);
    let [_, _, kept] = ["ci", "web", "kept"].map(|caller| {
        let file = sandbox.work().join(caller);
        team.call(
            caller,
            "puppet_act",
            json!({"task": true, "hang": true, "write": file}),
        )
    });
    let ends = |caller: &str| {
        eventually("the task's end", || {
            records(&sandbox, &["--caller", caller, "--errors"]).pop()
        })
    };
    sandbox.cubby(["token", "revoke", "ci"]).ok();
    ends("ci");
    sandbox.config("[plugins.puppet]\ncallers = ['token:kept']");
    ends("web");
    let task = team.ask("kept", "tasks/get", json!({"taskId": kept["taskId"]}));
    assert_eq!(task.result()["status"], "working");
}
