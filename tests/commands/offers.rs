//! What `add` offers a server: from its recipe, its arguments and its package's files.

use insta::assert_snapshot;
use serde_json::json;

use super::converter::Registry;
use super::*;

pub fn secret(sandbox: &Sandbox, name: &str) -> Option<String> {
    let secrets = cubby_config::Secrets::of(&cubby_config::Home::at(&sandbox.home()));
    secrets.get(&name.parse().unwrap()).unwrap()
}

fn with_suggestions() -> Registry {
    let registry = Registry::new();
    let variable = |name, secret| json!({"name": name, "secret": secret});
    let variables = [
        variable("NOTES_KEY", true),
        variable("DATABASE", true),
        variable("REGION", false),
        variable("A; rm -r", false),
    ];
    let hosts = ["api.notes.test", "docs.notes.test", "*", "localhost"];
    registry.publish(1, json!({"variables": variables, "hosts": hosts}));
    registry
}

#[test]
fn a_recipe_asks_once_and_then_for_the_key() {
    let registry = Registry::new();
    let screen = typed(&registry.0, "add tavily", &["y", "hunter2"]).ok();
    assert_eq!(screen.matches("[y/N]").count(), 1, "{screen}");
    assert_eq!(secret(&registry.0, "tavily-api-key").unwrap(), "hunter2");
    assert_snapshot!(config(&registry.0));
}

#[test]
fn a_recipe_is_found_by_its_package_and_a_flag_moves_its_key() {
    let lines = [
        "add npm:tavily-mcp@1.0.0",
        "add npm:tavily-mcp@1.0.0 --yes --secret TAVILY_API_KEY@http://127.0.0.1:9",
    ];
    let sandbox = Registry::new().0;
    assert_snapshot!(session(&sandbox, &lines) + &config(&sandbox));
}

#[test]
fn a_recipes_folder_is_needed_and_is_granted_as_the_recipe_says() {
    let registry = Registry::new();
    let refusal = registry.cubby("add server-filesystem --yes").fails();
    assert!(refusal.contains("add it with -- PATH"), "{refusal}");
    registry.0.write("work/docs/a.md", "");
    typed(&registry.0, "add server-filesystem", &["y", "docs"]).ok();
    let table = config(&registry.0);
    for line in [
        r#"args = ["/ROOT/work/docs"]"#,
        r#"write = ["/ROOT/work/docs"]"#,
    ] {
        assert!(table.contains(line), "{table}");
    }
}

#[test]
fn yes_grants_no_suggestion() {
    let sandbox = with_suggestions().0;
    assert_snapshot!(session(&sandbox, &["add npm:notes-mcp --yes"]) + &config(&sandbox));
}

#[test]
fn a_person_takes_up_a_suggested_host_and_key() {
    let sandbox = with_suggestions().0;
    let answers = [&["y", "n"][..], &["y", "", "hunter2"], &["n"]].concat();
    typed(&sandbox, "add npm:notes-mcp", &answers).ok();
    assert_eq!(secret(&sandbox, "notes-key").unwrap(), "hunter2");
    assert_snapshot!(config(&sandbox));
}

#[test]
fn a_person_is_told_when_a_key_must_be_seen() {
    let sandbox = with_suggestions().0;
    let key = ["y", "", "y", "postgres://me:word@db.test/notes", "y"];
    let answers = [&["n"; 3][..], &key].concat();
    let screen = typed(&sandbox, "add npm:notes-mcp", &answers).ok();
    assert!(screen.contains("has to see DATABASE itself"), "{screen}");
    assert_snapshot!(config(&sandbox));
}

#[test]
fn a_password_among_the_arguments_is_warned_of_and_never_shown() {
    let lines = [
        "add npm:notes-mcp --yes -- postgres://me:hunter2@db.test/notes",
        "inspect notes",
        "list --json",
        "sync",
    ];
    let screen = session(&Registry::new().0, &lines);
    assert!(screen.contains("holds a password") && screen.contains("tcp://db.test:5432"));
    assert_eq!(screen.matches("hunter2").count(), 1, "{screen}");
}

#[test]
fn a_key_that_was_typed_for_a_server_that_does_not_load_is_not_kept() {
    let registry = Registry::new();
    registry.write("1.wasm", "not a component");
    let screen = typed(&registry.0, "add tavily", &["y", "hunter2"]).fails();
    assert!(screen.contains("Converting"), "{screen}");
    assert_eq!(secret(&registry.0, "tavily-api-key"), None);
}

#[test]
fn paths_and_urls_among_the_arguments_are_offered_and_words_are_left_alone() {
    let sandbox = Registry::new().0;
    for file in ["work/stdio/a", "work/rules.json", "work/given/b.txt"] {
        sandbox.write(file, "");
    }
    let line = "add npm:notes-mcp --yes --read given -- stdio --at /mcp --root / --rules=rules.json \
                --db '~/notes.db' given/b.txt :memory: https://notes.test/@me";
    sandbox.cubby(shlex::split(line).unwrap()).ok();
    assert_snapshot!(config(&sandbox));
}
