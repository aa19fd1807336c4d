use super::*;

#[test]
fn a_rate_names_its_key_and_says_when_to_retry() {
    for (settings, key, spares_other_tools) in [
        (
            "tools.act.rate = '2/h'",
            "plugins.puppet.tools.act.rate",
            true,
        ),
        ("rate = '2/h'", "plugins.puppet.rate", false),
        ("[limits]\ncaller.rate = '2/h'", "limits.caller.rate", false),
    ] {
        let mut client = puppet(settings).serve();
        client.ok("puppet_act", json!({}));
        client.ok("puppet_act", json!({}));
        let refusal = client.fails("puppet_act", json!({}));
        assert!(
            refusal.contains(&format!("{key} allows 2 in 1h. Retry in 1")),
            "{refusal}"
        );
        assert_eq!(
            client.call("puppet_look", json!({}))["isError"] != true,
            spares_other_tools
        );
    }
}

#[test]
fn processes_share_a_rate_and_a_call_without_one_leaves_the_store_alone() {
    let sandbox = puppet("tools.act.rate = '2/h'");
    sandbox.serve().ok("puppet_look", json!({}));
    assert!(!sandbox.home().join("data/rates.sqlite").exists());
    for _ in 0..2 {
        sandbox.serve().ok("puppet_act", json!({}));
    }
    let refusal = sandbox.serve().fails("puppet_act", json!({}));
    assert!(refusal.contains("allows 2 in 1h"), "{refusal}");
    assert!(sandbox.home().join("data/rates.sqlite").exists());
}

#[test]
fn a_changed_rate_holds_without_a_restart() {
    let sandbox = puppet("rate = '1/h'");
    let mut client = sandbox.serve();
    client.ok("puppet_act", json!({"task": true}));
    client.fails("puppet_act", json!({}));
    sandbox.config("");
    eventually("the reload", || {
        (client.call("puppet_act", json!({}))["isError"] != true).then_some(())
    });
}

#[test]
fn a_plugin_that_sleeps_in_every_slot_and_fills_the_queue_does_not_stall_another() {
    let limits = "[limits]\ntimeout = '1h'\ncalls_per_plugin = 2\ncalls_waiting = 1";
    let mut client = puppet(limits).install_as("puppet", "other").serve();
    let sleepers = [(); 2].map(|()| occupy(&mut client, "puppet_act"));
    let queued = client.start_call("puppet_act", json!({}));
    let refusal = client.fails("puppet_act", json!({}));
    assert!(
        refusal.ends_with(
            "limits.calls_per_plugin is reached, and so is limits.calls_waiting. Retry in 5 s."
        ),
        "{refusal}"
    );
    client.ok("other_act", json!({}));
    assert!(client.unread.iter().all(|message| message["id"] != queued));
    cancel(&client, sleepers[0]);
    report(&client.response(queued)["result"]);
}

#[test]
fn calls_at_once_are_limited_by_tool_plugin_and_caller() {
    for (plugin, caller, key) in [
        ("tools.act.calls = 1", "", "plugins.puppet.tools.act.calls"),
        ("calls = 1", "", "plugins.puppet.calls"),
        ("", "caller.calls = 1", "limits.caller.calls"),
    ] {
        let mut client = puppet(&format!(
            "{plugin}\n[limits]\ntimeout = '1h'\ncalls_waiting = 0\n{caller}"
        ))
        .serve();
        let sleeper = occupy(&mut client, "puppet_act");
        assert!(
            client
                .fails("puppet_act", json!({}))
                .contains(&format!("{key} is reached"))
        );
        cancel(&client, sleeper);
        eventually("the slot", || {
            (client.call("puppet_act", json!({}))["isError"] != true).then_some(())
        });
    }
}

#[test]
fn a_grant_revoked_while_a_call_waits_is_gone_for_it() {
    let sandbox = puppet("calls = 1\nread = ['${workspace}']");
    let read = json!({"read": sandbox.write("work/plan.txt", "the plan")});
    let mut client = sandbox.serve();
    for revokes in [false, true] {
        let sleeper = occupy(&mut client, "puppet_act");
        let queued = client.start_call("puppet_act", read.clone());
        client.result("ping", json!({}));
        if revokes {
            sandbox.cubby(["revoke", "puppet"]).ok();
        }
        cancel(&client, sleeper);
        let result = text(&client.response(queued)["result"]);
        assert_eq!(result.contains("the plan"), !revokes, "{result}");
    }
}
