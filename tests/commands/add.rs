//! `add` and `remove`.

use insta::assert_snapshot;

use super::*;

fn with_needy() -> Sandbox {
    let sandbox = Sandbox::new();
    download(&sandbox, "needy", "needy.wasm");
    sandbox
}

/// `needy`, added with grants and with one call counted in its state.
fn with_needy_in_use() -> Sandbox {
    let sandbox = with_needy();
    sandbox
        .cubby(["add", "needy.wasm", "--yes", "--env", "UNITS=metric"])
        .ok();
    assert_eq!(count(&sandbox), "1\n");
    sandbox
}

fn count(sandbox: &Sandbox) -> String {
    sandbox.cubby(["call", "needy_count"]).ok()
}

#[test]
fn a_stand_in_keeps_its_bare_names_and_a_second_copy_does_not() {
    let sandbox = Sandbox::new();
    sandbox.cubby(["add", "time"]).ok();
    sandbox.cubby(["add", "time", "--as", "clock"]).ok();
    assert!(
        sandbox
            .cubby(["add", "time"])
            .ok()
            .starts_with("Updated time")
    );
    assert_snapshot!(config(&sandbox));
    for tool in ["get_current_time", "clock_get_current_time"] {
        sandbox.cubby(["call", tool, r#"{"timezone": "UTC"}"#]).ok();
    }
}

#[test]
fn yes_accepts_what_is_offered_and_says_what_is_left_to_do() {
    let sandbox = with_needy();
    assert_snapshot!(session(&sandbox, &["add needy.wasm --yes"]) + &config(&sandbox));
}

#[test]
fn without_a_terminal_a_question_fails_and_nothing_is_installed() {
    let sandbox = with_needy();
    assert_snapshot!(session(&sandbox, &["add time needy.wasm"]));
    assert!(installed(&sandbox).is_empty());
    assert!(!sandbox.home().join("cubby.toml").exists());
}

#[test]
fn a_person_chooses_folders_values_and_secrets() {
    let sandbox = with_needy();
    let files = ["n", "y", "$BAD", "notes", "~", ""];
    let rest = ["y", "yes", "hunter2", "metric", ""];
    typed(&sandbox, "add needy.wasm", &[&files[..], &rest].concat()).ok();
    assert_snapshot!(config(&sandbox));
    let secrets = cubby_config::Secrets::of(&cubby_config::Home::at(&sandbox.home()));
    let stored = secrets
        .get(&"needy-notes-example".parse().unwrap())
        .unwrap();
    assert_eq!(stored.unwrap(), "hunter2");
}

#[test]
fn a_folder_on_the_command_line_is_not_widened_by_yes() {
    let sandbox = with_needy();
    sandbox
        .cubby(["add", "needy.wasm", "--read", ".", "--yes"])
        .ok();
    let config = config(&sandbox);
    assert!(
        config.contains("read = [\"/ROOT/work\"]") && !config.contains("write"),
        "{config}"
    );
}

#[test]
fn among_several_plugins_a_grant_goes_only_where_it_is_needed() {
    let sandbox = Sandbox::new();
    let refused = session(&sandbox, &["add time memory --net '*'"]);
    let added = session(
        &sandbox,
        &["add filesystem fetch memory time --write . --net '*'"],
    );
    assert!(
        added.contains("files (filesystem) and open network (fetch)"),
        "{added}"
    );
    assert_snapshot!(refused + &config(&sandbox));
}

#[test]
fn what_is_not_a_plugin_is_refused_and_replaces_nothing() {
    let sandbox = with_needy().install("echo");
    sandbox.write("work/echo.wasm", "<html>Not found</html>");
    download(&sandbox, "echo", "größe.wasm");
    let lines = [
        "add echo.wasm --yes",
        "add tmie",
        "add .",
        "add größe.wasm",
        "add file:///a.wasm",
        "add time finance --as both",
        "add needy.wasm ./needy.wasm",
    ];
    assert_snapshot!(session(&sandbox, &lines));
    assert_eq!(installed(&sandbox), ["echo.wasm"]);
    sandbox.cubby(["call", "echo_echo", r#"{"text": ""}"#]).ok();

    let error = sandbox
        .config("limits.plugin_size = 1000")
        .cubby(["add", "needy.wasm"])
        .fails();
    assert!(error.contains("plugin_size"), "{error}");
}

#[test]
fn a_new_build_from_the_same_source_keeps_grants_and_state() {
    let sandbox = with_needy_in_use();
    let before = config(&sandbox);
    let mut build = fs::read(plugin("needy")).unwrap();
    // A custom section with the name "v".
    build.extend(b"\0\x02\x01v");
    sandbox.write("work/needy.wasm", &build);
    sandbox.cubby(["add", "../work/needy.wasm"]).ok();
    assert!(fs::read(sandbox.home().join("plugins/needy.wasm")).unwrap() == build);
    assert_eq!(
        (config(&sandbox), count(&sandbox)),
        (before, "2\n".to_owned())
    );
}

#[test]
fn a_stranger_of_the_same_name_gets_no_grant_and_no_state() {
    let sandbox = with_needy_in_use();
    download(&sandbox, "echo", "other/needy.wasm");
    let before = config(&sandbox);
    let declined = typed(&sandbox, "add other/needy.wasm", &[""]).fails();
    assert!(declined.contains("nothing was added"), "{declined}");
    assert_eq!(
        (config(&sandbox), count(&sandbox)),
        (before, "2\n".to_owned())
    );

    let lines = ["add other/needy.wasm", "add other/needy.wasm --yes"];
    assert_snapshot!(session(&sandbox, &lines) + &config(&sandbox));
    assert_eq!(count(&sandbox.config("").install("needy")), "1\n");
}

#[test]
fn a_leftover_table_loses_its_grants_and_keeps_its_restrictions() {
    let sandbox = Sandbox::new()
        .config("# Mine.\n[plugins.Echo]\nsource = \"/old/echo.wasm\"\nprefix = \"\"\nwrite = [\"/\"]\napprove = [\"writes\"]\n");
    download(&sandbox, "echo", "echo.wasm");
    assert_snapshot!(
        session(&sandbox, &["add echo.wasm", "add echo.wasm --yes"]) + &config(&sandbox)
    );
}

#[test]
fn a_table_for_the_same_source_keeps_its_grants_once_a_person_agrees() {
    let table = "[plugins.time]\nsource = \"time\"\nenv = { TZ = \"UTC\" }\n";
    let sandbox = Sandbox::new().config(table);
    assert_snapshot!(session(&sandbox, &["add time"]));
    sandbox.cubby(["add", "time", "--yes"]).ok();
    assert_eq!(
        config(&sandbox),
        format!("{table}digest = \"sha256:DIGEST\"\n")
    );
}

#[test]
fn a_file_that_spells_the_name_another_way_is_replaced_too() {
    let sandbox = Sandbox::new().install_as("echo", "Time");
    sandbox.cubby(["add", "time", "--yes"]).ok();
    assert_eq!(installed(&sandbox), ["time.wasm"]);
}

#[test]
fn a_stored_secret_is_never_handed_to_a_newcomer() {
    let sandbox = with_needy();
    Run::of(
        &mut sandbox.command(["secret", "set", "needy-notes-example"]),
        "old",
    )
    .ok();
    sandbox.cubby(["add", "needy.wasm", "--yes"]).ok();
    assert!(config(&sandbox).contains("${secret:needy-notes-example-2}"));
}

#[test]
fn remove_asks_before_it_erases_state_and_then_leaves_nothing() {
    let sandbox = with_needy_in_use().install("echo");
    Run::of(
        &mut sandbox.command(["secret", "set", "needy-notes-example"]),
        "key",
    )
    .ok();
    let lines = [
        "remove echo neddy",
        "remove echo needy",
        "remove echo",
        "remove needy --yes",
    ];
    assert_snapshot!(session(&sandbox, &lines));
    assert!(installed(&sandbox).is_empty());
    assert_eq!(config(&sandbox), "");
    assert_eq!(count(&sandbox.install("needy")), "1\n");
}

#[test]
fn a_file_that_is_being_checked_sees_no_variable_of_the_plugin_that_it_would_replace() {
    let sandbox = Sandbox::new().install_as("echo", "puppet");
    download(&sandbox, "puppet", "puppet.wasm");
    // It declares needs only if it sees this.
    sandbox.config("plugins.puppet.env.NEEDY = '1'");
    let added = sandbox.cubby(["add", "puppet.wasm", "--yes"]).ok();
    assert!(!added.contains("api.example.com"), "{added}");
    sandbox.cubby(["allow", "puppet", "--env", "NEEDY=1"]).ok();
    assert!(
        sandbox
            .cubby(["inspect", "puppet"])
            .ok()
            .contains("api.example.com")
    );
}

#[test]
fn a_typed_url_becomes_a_secret_and_a_grant_of_its_server_alone() {
    let sandbox = Sandbox::new();
    let url = "postgres://first:hidden@db.test/shop";
    let run = typed(&sandbox, "add postgres", &[url, "y"]);
    assert!(
        run.stdout.contains("connect to tcp://db.test:5432?"),
        "{}",
        run.stdout
    );
    assert!(!run.stdout.contains("MISSING"), "{}", run.stdout);
    let config = config(&sandbox);
    assert!(
        config.contains(r#"net = ["tcp://db.test:5432"]"#),
        "{config}"
    );
    assert!(
        config.contains("${secret:postgres-database-url}"),
        "{config}"
    );
    assert!(!config.contains("hidden"), "{config}");
    let secrets = cubby_config::Secrets::of(&cubby_config::Home::at(&sandbox.home()));
    let stored = secrets.get(&"postgres-database-url".parse().unwrap());
    assert_eq!(stored.unwrap().unwrap(), url);
}
