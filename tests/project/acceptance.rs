//! Until a person has accepted this very content at this path, it grants and runs nothing.

use insta::assert_snapshot;

use super::*;
use crate::gate::{occupy, records};
use crate::mcp::web::Team;

#[test]
fn sync_shows_the_file_and_asks_and_nothing_runs_before_a_yes() {
    let sandbox = Sandbox::cold();
    download(&sandbox, "puppet", "puppet.wasm");
    write_file(
        &sandbox,
        "read = ['docs'] # \u{202e}\nnet = ['a.test']\nenv.KEY = '${secret:key}'\n",
    );
    let mut client = sandbox.serve();
    assert!(!has_puppet(&mut client));
    assert!(
        client.stderr().contains("cubby sync"),
        "{}",
        client.stderr()
    );
    assert!(
        typed(&sandbox, "sync", &["n"])
            .fails()
            .contains("nothing was accepted")
    );
    let lines = [
        "list",
        "call puppet_act",
        "project add time",
        "allow puppet --read .",
        "sync",
    ];
    let before = session(&sandbox, &lines);
    let home = cubby_config::Home::at(&sandbox.home());
    assert!(cubby_catalog::cached_code(&home).is_empty());

    assert_snapshot!(before + &session(&sandbox, &["sync --yes", "list", "sync"]));
    client.incoming("notifications/tools/list_changed");
    eventually("the plugin", || has_puppet(&mut client).then_some(()));
    assert!(!sandbox.home().join("cubby.toml").exists());
}

#[test]
fn it_holds_in_that_project_alone() {
    let sandbox = accepted("").install("echo");
    let mut inside = serve_in(&sandbox, &sandbox.work().join("src/deep"));
    assert!(inside.tool_names().contains(&"echo_echo".into()));
    assert_eq!(count(&mut inside), 1);
    assert_eq!(records(&sandbox, &[])[0]["plugin"], "puppet");
    assert!(!has_puppet(&mut serve_in(
        &sandbox,
        &sandbox.root().join("other")
    )));

    let copy = sandbox.root().join("copy");
    sandbox.write(copy.join("cubby.project.toml"), read_file(&sandbox));
    download(&sandbox, "puppet", "../copy/puppet.wasm");
    assert!(!has_puppet(&mut serve_in(&sandbox, &copy)));
    Run::of(sandbox.command(["sync", "--yes"]).current_dir(&copy), "").ok();
    assert_eq!(count(&mut serve_in(&sandbox, &copy)), 1);
    assert_eq!(count(&mut inside), 2);

    let team = Team::of(&sandbox, ["ci"]);
    let tools = team.ask("ci", "tools/list", json!({})).result().to_string();
    assert!(
        tools.contains("echo_echo") && !tools.contains("puppet"),
        "{tools}"
    );
}

#[test]
fn zed_gets_the_projects_plugins_only_from_the_projects_entry() {
    let sandbox = accepted("");
    for (line, is_served) in [("serve", false), ("serve --project", true)] {
        let mut zed = sandbox.spawn(&mut sandbox.command(line.split(' ')));
        zed.open_as("Zed", "2025-03-26", json!({}));
        assert_eq!(has_puppet(&mut zed), is_served, "{line}");
    }
}

#[test]
fn a_changed_file_holds_nothing_and_ends_running_calls() {
    let sandbox = accepted("timeout = '1h'\n");
    let (text, mut client) = (read_file(&sandbox), sandbox.serve());
    assert_eq!(count(&mut client), 1);
    let call = occupy(&mut client, "puppet_act");

    write_file(&sandbox, "timeout = '1h'\nread = ['.']\n");
    assert!(!has_puppet(&mut client));
    let stopped = crate::support::text(&client.response(call)["result"]);
    assert!(
        stopped.contains("its project's file has changed"),
        "{stopped}"
    );
    fs::remove_file(sandbox.root().join(FILE)).unwrap();
    assert!(!has_puppet(&mut client));

    // As git checks it out on Windows, it says the same.
    sandbox.write(FILE, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(count(&mut client), 2);
}

#[test]
fn state_outlasts_a_change_of_grants_and_does_not_pass_to_a_stranger() {
    let sandbox = accepted("");
    assert_eq!(count(&mut sandbox.serve()), 1);
    write_file(&sandbox, "read = ['.']\n");
    assert!(!sandbox.cubby(["sync", "--yes"]).ok().contains("erased"));
    assert_eq!(count(&mut sandbox.serve()), 2);

    download(&sandbox, "puppet", "stranger.wasm");
    sandbox.write(FILE, read_file(&sandbox).replace("./puppet", "./stranger"));
    let shown = sandbox.cubby(["sync", "--yes"]).ok();
    assert!(
        shown.contains("erased, with their stored state\n  puppet"),
        "{shown}"
    );
    assert_eq!(count(&mut sandbox.serve()), 1);
}

#[test]
fn a_plugin_that_is_not_the_pinned_one_is_not_installed() {
    let sandbox = cloned("");
    download(&sandbox, "echo", "puppet.wasm");
    assert!(sandbox.cubby(["sync", "--yes"]).fails().contains("now has"));
    assert_eq!(
        sandbox.cubby(["list", "--json"]).json()["plugins"],
        json!([])
    );
}

#[test]
fn a_record_of_a_later_version_accepts_nothing_and_forget_starts_anew() {
    let sandbox = accepted("");
    assert_eq!(count(&mut sandbox.serve()), 1);
    let home = cubby_config::Home::at(&sandbox.home());
    let file = cubby_config::Project::new(&sandbox.work(), &home).acceptance_file();
    let later = fs::read_to_string(&file)
        .unwrap()
        .replace(r#""version":1"#, r#""version":2"#);
    fs::write(&file, &later).unwrap();
    assert!(!has_puppet(&mut sandbox.serve()));
    assert!(
        sandbox
            .cubby(["sync", "--yes"])
            .fails()
            .contains("cubby project forget")
    );
    sandbox.cubby(["project", "forget"]).fails();
    assert_eq!(fs::read_to_string(&file).unwrap(), later);

    sandbox.cubby(["project", "forget", "--yes"]).ok();
    assert!(!has_puppet(&mut sandbox.serve()));
    sandbox.cubby(["sync", "--yes"]).ok();
    assert_eq!(count(&mut sandbox.serve()), 1);
}
