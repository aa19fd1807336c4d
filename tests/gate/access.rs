//! `callers`: what is kept from a caller looks as if it were not installed.

use super::*;
use crate::mcp::web::Team;

const FIRST_ONLY: &str = "callers = ['token:first']";

fn team(sandbox: &Sandbox) -> Team {
    // Compiled before the server starts, as its greeting waits for no plugin.
    sandbox.cubby(["list"]).ok();
    Team::of(sandbox, ["first", "second"])
}

fn tools(team: &Team, caller: &str) -> Vec<String> {
    let listed = team.ask(caller, "tools/list", json!({})).result();
    let names = listed["tools"].as_array().unwrap().iter();
    let own = names.filter_map(|tool| tool["name"].as_str()?.strip_prefix("puppet_"));
    own.map(String::from).collect()
}

#[test]
fn a_plugin_that_is_kept_from_a_caller_leaves_no_trace() {
    let sandbox = puppet(&format!(
        "{FIRST_ONLY}\ndisable = ['sum']\n\
         env = {{ LINKS = '1', PREFIX = 'item://', TEMPLATE = 'page://{{n}}' }}\n\
         [plugins.finance]\n{FIRST_ONLY}"
    ));
    let (sandbox, empty) = (sandbox.install("finance"), Sandbox::new());
    let (full, empty) = (team(&sandbox), team(&empty));
    let complete = |target| json!({"ref": target, "argument": {"name": "n", "value": ""}});
    for (method, params) in [
        ("server/discover", json!({})),
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("tools/call", json!({"name": "puppet_act"})),
        ("tools/call", json!({"name": "puppet_sum"})),
        ("prompts/get", json!({"name": "puppet_brief"})),
        ("resources/read", json!({"uri": "item://0"})),
        ("resources/read", json!({"uri": "page://1"})),
        (
            "completion/complete",
            complete(json!({"type": "ref/prompt", "name": "puppet_brief"})),
        ),
        (
            "completion/complete",
            complete(json!({"type": "ref/resource", "uri": "page://{n}"})),
        ),
    ] {
        let reply = |team: &Team, caller| team.ask(caller, method, params.clone()).json();
        let absent = reply(&empty, "second");
        assert_ne!(reply(&full, "first"), absent, "{method} {params}");
        assert_eq!(reply(&full, "second"), absent, "{method} {params}");
    }
}

#[test]
fn a_tool_needs_its_own_list_and_its_plugins_from_the_next_call_on() {
    let sandbox = puppet(&format!("tools.act.{FIRST_ONLY}"));
    let team = team(&sandbox);
    let runs = |caller| {
        let reply = team.ask(caller, "tools/call", json!({"name": "puppet_act"}));
        reply.json()["result"].is_object()
    };
    assert_eq!(tools(&team, "first"), ["act", "look", "sum"]);
    assert_eq!(tools(&team, "second"), ["look", "sum"]);
    assert_eq!((runs("first"), runs("second")), (true, false));

    sandbox.config(format!(
        "[plugins.puppet]\ncallers = ['token:second']\ntools.act.{FIRST_ONLY}"
    ));
    assert_eq!((runs("first"), runs("second")), (false, false));
    sandbox.serve().ok("puppet_act", json!({}));
}

#[test]
fn a_list_under_a_misspelled_tool_holds_for_all_and_is_reported() {
    let sandbox = puppet(&format!("tools.acts.{FIRST_ONLY}"));
    let team = team(&sandbox);
    assert_eq!(tools(&team, "first").len(), 3);
    assert_eq!(tools(&team, "second").len(), 0);
    let report = sandbox.cubby(["list", "--json"]).ok();
    assert!(report.contains("hold for all of its tools"), "{report}");
}
