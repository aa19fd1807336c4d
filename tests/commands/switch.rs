//! `disable` and `enable`, and what `list` says that plugins cost.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::*;

#[test]
fn a_plugin_is_switched_off_and_on_under_a_running_server_and_keeps_its_state() {
    let sandbox = Sandbox::new().install("needy").install("echo");
    sandbox.config("# Mine.\n[plugins.needy]\nnet = ['a.test']\n");
    let (before, mut client) = (config(&sandbox), sandbox.serve());
    assert_eq!(client.ok("needy_count", json!({})), "1");

    let lines = ["disable needy", "list", "inspect needy", "call needy_count"];
    assert_snapshot!(session(&sandbox, &lines) + &config(&sandbox));
    assert!(!client.tool_names().contains(&"needy_count".into()));
    let list = sandbox.cubby(["list", "--json"]).json();
    assert_eq!(list["disabled"], json!(["needy"]));

    sandbox.cubby(["enable", "needy"]).ok();
    assert_eq!(client.ok("needy_count", json!({})), "2");
    assert_eq!(config(&sandbox), before);
}

#[test]
fn a_disabled_plugin_is_not_compiled_fetched_or_updated() {
    let sandbox = Sandbox::cold().install("echo").config(
        "[plugins.echo]\nenabled = false\nsource = 'time'\n\
         [plugins.absent]\nenabled = false\nsource = 'time'",
    );
    for line in ["list", "doctor", "sync --yes", "update --yes"] {
        sandbox.cubby(line.split(' ')).ok();
    }
    assert!(!sandbox.serve().tool_names().contains(&"echo_echo".into()));
    assert_eq!(installed(&sandbox), ["echo.wasm"]);
    let compiled = || cubby_catalog::cached_code(&cubby_config::Home::at(&sandbox.home())).len();
    assert_eq!(compiled(), 0);
    sandbox.config("").cubby(["list"]).ok();
    assert_eq!(compiled(), 1);
}

#[test]
fn tools_are_switched_by_either_name_and_a_slip_changes_nothing() {
    let sandbox = Sandbox::new().install("needy");
    let off = [
        "disable needy needy_count slow",
        "disable needy count",
        "disable needy wonder shuot",
        "disable neddy",
        "call needy_count",
    ];
    let on = [
        "enable needy count shout",
        "enable needy count needy_slow",
        "call needy_count",
    ];
    let off = session(&sandbox, &off) + &config(&sandbox);
    assert_snapshot!(off + &session(&sandbox, &on) + &config(&sandbox));
}

#[test]
fn list_counts_the_very_bytes_that_an_editor_gets() {
    let sandbox = Sandbox::new().install("puppet").install("echo");
    sandbox.config("[plugins.puppet]\ndisable = ['look']\nenv.INSTRUCTIONS = 'Be brief.'");
    let mut client = sandbox.spawn(&mut sandbox.command(["serve"]));
    client.open_as("claude-code", WITH_HANDSHAKE, json!({}));
    let served = client.result("tools/list", json!({}));

    let list = sandbox.cubby(["list", "--json"]).json();
    for (index, prefix, count) in [(0, "echo_", 1), (1, "puppet_", 2)] {
        let is_own = |tool: &&Value| tool["name"].as_str().unwrap().starts_with(prefix);
        let tools = served["tools"].as_array().unwrap().iter().filter(is_own);
        let bytes: usize = tools.map(|tool| tool.to_string().len()).sum();
        let plugin = &list["plugins"][index];
        assert_eq!(plugin["definition_bytes"], bytes);
        assert_eq!(plugin["tools"].as_array().unwrap().len(), count);
    }
}
