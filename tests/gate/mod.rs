//! What stands between a client and a plugin, tried with `tests/plugins/puppet`.

mod access;
mod addresses;
mod approvals;
mod approvers;
mod audit;
mod callers;
mod limits;
mod questions;
mod refusals;
mod resources;
mod revocation;
mod schemas;
mod state;
mod stops;

use serde_json::{Value, json};

use crate::support::*;

/// A home with the puppet, and `settings` in its table.
pub fn puppet(settings: &str) -> Sandbox {
    Sandbox::new()
        .install("puppet")
        .config(format!("[plugins.puppet]\n{settings}"))
}

/// The puppet's account of what it saw, given that the call succeeded.
#[track_caller]
pub fn report(result: &Value) -> Value {
    assert_ne!(result["isError"], true, "{result}");
    parse(&result["content"][0]["text"])
}

#[track_caller]
fn parse(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

/// What `cubby log` prints with `args`.
#[track_caller]
pub fn records(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let lines = sandbox.cubby([&["log", "--json"], args].concat()).ok();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Starts a call that never ends, and waits until the plugin runs.
pub fn occupy(client: &mut Client, tool: &str) -> u64 {
    let params = json!({"name": tool, "arguments": {"hang": true}, "_meta": {"progressToken": fastrand::u32(..)}});
    let id = client.start("tools/call", params);
    client.incoming("notifications/progress");
    id
}

fn cancel(client: &Client, id: u64) {
    client.notify("notifications/cancelled", json!({"requestId": id}));
}

/// A question for the puppet's `ask`.
pub fn elicitation(key: &str, message: &str) -> Value {
    let schema = json!({"type": "object", "properties": {}});
    json!([key, "elicit", {"message": message, "requestedSchema": schema}])
}
