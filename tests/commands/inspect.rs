//! `list` and `inspect`.

use insta::assert_snapshot;

use super::*;

fn with_secrets() -> Sandbox {
    let sandbox = Sandbox::new().install("needy").config(
        r#"
        [plugins.needy]
        read = ["~"]
        hide = ["**/drafts"]
        net = ["notes.example"]
        env = { LITERAL = "hunter1", UNSET = "${secret:unset}" }
        approve = ["count", "needy_shout"]
        disable = ["slow"]
        credentials = [{ net = "notes.example", query = "key", value = "hunter2${secret:notes}" }]
        "#,
    );
    Run::of(&mut sandbox.command(["secret", "set", "notes"]), "hunter3").ok();
    sandbox
}

#[test]
fn an_empty_home_says_what_to_do() {
    assert_snapshot!(session(
        &Sandbox::new(),
        &["list", "list --json", "inspect time"]
    ));
}

#[test]
fn needs_are_shown_beside_grants() {
    assert_snapshot!(session(&with_secrets(), &["inspect needy", "list"]));
}

#[test]
fn json_has_the_same_facts_and_no_secret() {
    let sandbox = with_secrets();
    let (list, plugin) = (
        sandbox.cubby(["list", "--json"]).json(),
        sandbox.cubby(["inspect", "needy", "--json"]).json(),
    );
    assert!(!format!("{list}{plugin}").contains("hunter"));
    for (key, value) in list["plugins"][0].as_object().unwrap() {
        assert_eq!(plugin[key], *value);
    }
    assert_snapshot!(anywhere(&sandbox, &format!("{plugin:#}")));
}

#[test]
fn a_conflict_with_a_plugin_that_was_never_loaded_is_shown() {
    for table in ["prefix = 'same_'", "env.TEMPLATE = 't:{x}'"] {
        let sandbox = Sandbox::new()
            .install_as("puppet", "first")
            .install_as("puppet", "second");
        sandbox.config(format!("plugins.first.{table}\nplugins.second.{table}"));
        let shown = sandbox.cubby(["inspect", "first"]).ok();
        assert!(shown.contains("first and second each claim it"), "{shown}");
    }
}

#[test]
fn every_kind_of_trouble_is_listed() {
    let sandbox = Sandbox::new().install("echo").install_as("echo", "twin").config(
        "[plugins]\necho = { prefix = '', read = ['/'] }\ntwin = { prefix = '', net = ['*'] }\ngone.read = ['/']",
    );
    sandbox.write("home/plugins/broken.wasm", "not a component");
    sandbox.write("home/plugins/é\u{1b}[2J.wasm", "");
    assert_snapshot!(session(
        &sandbox,
        &["list", "inspect twin", "inspect broken"]
    ));
}
