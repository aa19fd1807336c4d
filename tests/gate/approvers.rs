//! `approvals.approvers`: someone else decides.

use super::*;
use crate::mcp::web::{Response, Team};

fn settings(approvers: &str) -> String {
    format!("[plugins.puppet]\napprove = ['act']\n[approvals]\n{approvers}")
}

fn sandbox(approvers: &str) -> Sandbox {
    puppet("").config(settings(&format!("approvers = {approvers}")))
}

fn waiting_id(sandbox: &Sandbox) -> String {
    let approvals = sandbox.cubby(["approvals", "--json"]).json();
    approvals[0]["id"].as_str().unwrap().to_owned()
}

fn at_desk(team: &Team, caller: &str, method: &str, path: &str) -> Response {
    team.send(
        caller,
        team.server.request(method, &format!("/approvals{path}")),
    )
}

#[test]
fn only_another_approver_decides_and_the_log_names_them() {
    let sandbox = sandbox("['token:first', 'token:approver']");
    let team = Team::of(&sandbox, ["first", "second", "approver"]);
    // This client has elicitation, and is not asked.
    let call = |caller| team.call(caller, "puppet_act", json!({}));
    assert!(text(&call("first")).contains("waits for an approver"));
    let id = waiting_id(&sandbox);
    let grant = |caller| at_desk(&team, caller, "POST", &format!("/{id}/grant")).status;

    assert_eq!(at_desk(&team, "second", "GET", "").status, 403);
    assert_eq!(team.server.request("GET", "/approvals").send().status, 401);
    assert_eq!([grant("first"), grant("second")], [403, 403]);
    let by_get = at_desk(&team, "approver", "GET", &format!("/{id}/grant"));
    assert_eq!(by_get.status, 405);
    let refusal = sandbox.cubby(["approvals", "grant", &id]).fails();
    assert!(refusal.contains(r#"add "local""#), "{refusal}");
    assert!(text(&call("first")).contains("waits for an approver"));

    assert_eq!(at_desk(&team, "approver", "GET", "").json()[0]["id"], *id);
    assert_eq!(grant("approver"), 200);
    assert!(text(&call("second")).contains("waits for an approver"));
    report(&call("first"));
    assert_eq!(grant("approver"), 404);

    let decided = eventually("the records", || {
        let mut decided = records(&sandbox, &[]);
        decided.retain(|record| record["approval"]["by"] == "token:approver");
        (decided.len() == 2).then_some(decided)
    });
    let methods = Vec::from_iter(decided.iter().map(|record| &record["method"]));
    assert_eq!(methods, ["approval", "tool"]);
}

#[test]
fn the_command_line_decides_for_others_only() {
    let sandbox = sandbox("['local']");
    let team = Team::of(&sandbox, ["first"]);
    team.call("first", "puppet_act", json!({}));
    sandbox
        .cubby(["approvals", "deny", &waiting_id(&sandbox)])
        .ok();
    assert!(text(&team.call("first", "puppet_act", json!({}))).contains("An approver denied"));

    sandbox.serve().fails("puppet_act", json!({}));
    let own = sandbox.cubby(["approvals", "--json"]).json()[1]["id"].take();
    let refusal = sandbox.cubby(["approvals", "grant", own.as_str().unwrap()]);
    assert!(refusal.fails().contains("own call"));
}

#[test]
fn a_callers_own_yes_stops_counting_once_there_are_approvers() {
    let sandbox = puppet("").config(settings(""));
    let team = Team::of(&sandbox, ["first"]);
    assert_eq!(at_desk(&team, "first", "GET", "").status, 403);
    let answered = || {
        let asked = team.call("first", "puppet_act", json!({}));
        let yes = json!({"action": "accept", "content": {"approve": true}});
        json!({
            "name": "puppet_act",
            "requestState": asked["requestState"],
            "inputResponses": {"cubby/approval": yes},
        })
    };
    let (early, late) = (answered(), answered());
    report(&team.ask("first", "tools/call", early).result());
    sandbox.config(settings("approvers = ['token:approver']"));
    let result = team.ask("first", "tools/call", late).result();
    assert!(text(&result).contains("waits for an approver"), "{result}");
}
