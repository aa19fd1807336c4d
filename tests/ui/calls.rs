//! The catalogue, calls from the page, and its approvals.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn logged(sandbox: &Sandbox, keys: &[&str]) -> Value {
    let lines = sandbox.cubby(["log", "--json"]).ok();
    let records = lines.lines().map(|line| line.parse::<Value>().unwrap());
    columns(&records.collect(), keys)
}

#[test]
fn the_catalogue_is_that_of_cubby_list_and_follows_the_home() {
    let sandbox = Sandbox::new().install("needy");
    sandbox.config("plugins.needy.env.UNITS = 'a private word'");
    sandbox.write("home/plugins/broken.wasm", "no component");
    let list = sandbox.cubby(["list", "--json"]).json();
    let ui = Ui::start(&sandbox);
    let catalog = eventually("both verdicts", || {
        let catalog = ui.ask("catalog", json!({}));
        (catalog["failures"] == list["failures"]).then_some(catalog)
    });
    assert_eq!(catalog["failures"][0]["name"], "broken");
    assert_eq!(catalog["plugins"], list["plugins"]);
    assert!(!catalog.to_string().contains("a private word"));

    let known = json!({"known": catalog["generation"]});
    assert_eq!(ui.ask("catalog", known.clone()), Value::Null);
    sandbox.config("no_such_key = 1");
    let error = ui.ask("catalog", known)["config_error"].to_string();
    assert!(error.contains("no_such_key"), "{error}");
}

#[test]
fn a_call_passes_the_gate_and_is_recorded() {
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config("plugins.puppet.rate = '1/h'");
    let ui = Ui::start(&sandbox);
    assert!(text(&ui.call("puppet_act", json!({"count": 1}))).contains("`count`"));
    let exact = json!({"structured": {"total": u64::MAX}});
    let answer = ui.ask("call", call("puppet_sum", exact));
    assert_eq!(answer["structured"], r#"{"total":18446744073709551615}"#);
    assert!(text(&ui.call("puppet_act", json!({}))).contains("plugins.puppet.rate"));
    assert_eq!(
        logged(&sandbox, &["caller", "outcome"]),
        json!([["local", "invalid"], ["local", "ok"], ["local", "limited"]])
    );
}

#[test]
fn a_call_ends_with_its_request_or_with_the_server() {
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config("[plugins.puppet]\nwrite = ['${workspace}']\ntimeout = '1h'");
    let mut ui = Ui::start(&sandbox);
    let [first, _second] = ["first", "second"].map(|name| {
        let sign = sandbox.work().join(name);
        let script = json!({"write": sign, "hang": true});
        let request = ui.post("call", call("puppet_act", script)).start();
        eventually("the plugin to run", || sign.exists().then_some(()));
        request
    });
    drop(first);
    eventually("the first record", || {
        (logged(&sandbox, &["outcome"]) == json!([["cancelled"]])).then_some(())
    });
    kill_process(Pid::from_child(&ui.process.child), Signal::INT).unwrap();
    assert!(ui.process.wait().success());
    let outcomes = logged(&sandbox, &["outcome"]);
    assert_eq!(outcomes, json!([["cancelled"], ["cancelled"]]));
}

#[test]
fn calls_of_other_processes_are_shown_exactly_and_granted_or_denied() {
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config("plugins.puppet.approve = ['act']");
    let (ui, mut client) = (Ui::start(&sandbox), sandbox.serve());
    let (first, second) = (json!({"b": u64::MAX, "a": "\u{202e}"}), json!({}));
    let long = json!({"a": "a".repeat(256 << 10)});
    for arguments in [&first, &second, &long] {
        client.fails("puppet_act", arguments.clone());
    }
    let waiting = ui.ask("approvals", json!({}));
    let exact = r#"{"a":"\u202e","b":18446744073709551615}"#;
    assert_eq!(
        columns(&waiting, &["status", "arguments"]),
        json!([["waiting", exact], ["waiting", "{}"], ["waiting", null]])
    );
    ui.ask("grant", json!({"id": waiting[0]["id"]}));
    ui.ask("deny", json!({"id": waiting[1]["id"]}));

    let report: Value = client.ok("puppet_act", first.clone()).parse().unwrap();
    assert_eq!(report["script"], exact);
    assert!(client.fails("puppet_act", first).contains("waits"));
    assert!(
        client
            .fails("puppet_act", second)
            .contains("did not approve")
    );
    let log = logged(&sandbox, &["method", "approval"]);
    let decisions = log.as_array().unwrap().iter();
    let decisions = decisions.filter(|row| row[0] == "approval");
    let states: Value = decisions.map(|row| row[1]["state"].clone()).collect();
    assert_eq!(states, json!(["granted", "denied"]));
}

#[test]
fn the_page_decides_only_if_the_operator_is_an_approver() {
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config("plugins.puppet.approve = ['act']\napprovals.approvers = ['token:approver']");
    sandbox.cubby(["call", "puppet_act"]).fails();
    let ui = Ui::start(&sandbox);
    let id = ui.ask("approvals", json!({}))[0]["id"].take();
    let refusal = ui.refusal("grant", json!({"id": id}));
    assert!(refusal.contains("`approvals.approvers`"), "{refusal}");
    assert_eq!(ui.ask("approvals", json!({}))[0]["status"], "waiting");
}

#[test]
fn a_call_from_the_page_needs_approval_like_any_other() {
    let sandbox = Sandbox::new().install("puppet");
    sandbox.config("plugins.puppet.approve = ['act']");
    let result = Ui::start(&sandbox).call("puppet_act", json!({}));
    assert!(text(&result).contains("waits for a person's approval"));
}
