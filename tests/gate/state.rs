use std::thread;

use super::*;

#[test]
fn processes_that_start_at_once_on_a_new_home_lose_no_update() {
    for guard in ["lock", "check"] {
        let sandbox = puppet("[limits]\ntimeout = '1h'");
        let count_25 = || {
            let mut client = sandbox.serve();
            let calls = [(); 25].map(|()| client.start_call("puppet_act", json!({"count": guard})));
            calls.map(|id| {
                report(&client.response(id)["result"])["count"]
                    .as_u64()
                    .unwrap()
            })
        };
        let mut counts = thread::scope(|scope| {
            [(); 4]
                .map(|()| scope.spawn(count_25))
                .map(|process| process.join().unwrap())
                .concat()
        });
        counts.sort_unstable();
        assert_eq!(counts, Vec::from_iter(1..=100));
    }
}

#[test]
fn a_killed_process_frees_its_lock_and_keeps_what_it_committed() {
    let sandbox = puppet("[limits]\ntimeout = '1h'");
    let [mut holder, mut waiter] = [(); 2].map(|()| sandbox.serve());
    let script = json!({"count": "lock", "hang": true});
    holder.start(
        "tools/call",
        json!({"name": "puppet_act", "arguments": script, "_meta": {"progressToken": 1}}),
    );
    holder.incoming("notifications/progress");
    let waiting = waiter.start_call("puppet_act", json!({"count": "lock"}));
    assert_eq!(
        report(&waiter.call("puppet_act", json!({"count": "check"})))["count"],
        2
    );
    drop(holder);
    assert_eq!(report(&waiter.response(waiting)["result"])["count"], 3);
}

#[test]
fn state_by_workspace_follows_the_folder() {
    let sandbox = puppet("state = 'workspace'");
    let other = sandbox.write("other/README", "");
    let call_in = |folder: &std::path::Path| {
        let mut client = sandbox.spawn(sandbox.command(["serve"]).current_dir(folder));
        client.open(WITH_HANDSHAKE, json!({}));
        client.call("puppet_act", json!({"count": "check"}))
    };
    let work = sandbox.work();
    for (folder, count) in [(&*work, 1), (other.parent().unwrap(), 1), (&*work, 2)] {
        assert_eq!(report(&call_in(folder))["count"], count);
    }
    let nowhere = text(&call_in(&sandbox.user_home()));
    assert!(
        nowhere.contains("kept by workspace, and there is none"),
        "{nowhere}"
    );
}
