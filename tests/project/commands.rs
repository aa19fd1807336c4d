//! Writing a project's file with commands.

use insta::assert_snapshot;

use super::*;

#[test]
fn what_commands_write_has_no_path_of_this_machine_and_a_teammate_syncs_it() {
    let sandbox = Sandbox::new();
    download(&sandbox, "puppet", "tools/puppet.wasm");
    download(&sandbox, "echo", "../echo.wasm");
    sandbox.write("work/docs/a", "a");
    let lines = [
        "project add time",
        "project add tools/puppet.wasm --read docs --write .",
        "project add ../echo.wasm",
        "allow puppet --read ..",
        "allow puppet --secret KEY@a.test",
        "revoke puppet --write .",
        "set puppet timeout 1min",
        "disable puppet sum",
        "list",
    ];
    let shown = session(&sandbox, &lines);
    let text = read_file(&sandbox);
    let digest = regex::Regex::new("[0-9a-f]{64}").unwrap();
    assert_snapshot!(shown + &digest.replace_all(&text, "DIGEST"));
    assert!(!sandbox.home().join("cubby.toml").exists());

    let teammate = Sandbox::new();
    download(&teammate, "puppet", "tools/puppet.wasm");
    teammate.write(FILE, &text);
    teammate.cubby(["sync", "--yes"]).ok();
    let mut client = teammate.serve();
    assert_eq!(read(&mut client, &teammate.write("work/docs/b", "b")), "b");
    assert!(
        client
            .tool_names()
            .contains(&"time_get_current_time".into())
    );
    assert_eq!(read_file(&teammate), text);

    teammate.cubby(["remove", "puppet", "--yes"]).ok();
    assert!(!has_puppet(&mut client) && !read_file(&teammate).contains("puppet"));
}

#[test]
fn the_line_in_a_refusal_works_and_ends_no_running_call() {
    let sandbox = accepted("timeout = '1h'");
    let (file, mut client) = (sandbox.write("work/docs/a", "a"), sandbox.serve());
    let running = crate::gate::occupy(&mut client, "puppet_act");
    let refusal = client.ok("puppet_act", json!({"read": file}));
    let (_, line) = refusal.rsplit_once("can run: cubby ").unwrap();
    sandbox.cubby(shlex::split(line).unwrap()).ok();
    assert_eq!(read(&mut client, &file), "a");

    sandbox.cubby(["disable", "puppet"]).ok();
    let stopped = text(&client.response(running)["result"]);
    assert!(stopped.contains("it was disabled"), "{stopped}");
}

#[test]
fn a_servers_arguments_follow_the_clone() {
    let sandbox = Sandbox::new();
    download(&sandbox, "server", "server.wasm");
    let argument = format!("--db={}", sandbox.write("work/a.db", "").display());
    sandbox
        .cubby(["project", "add", "server.wasm", "--yes", "--", &argument])
        .ok();
    assert!(read_file(&sandbox).contains(r#"args = ["--db=${workspace}/a.db"]"#));
    let report = sandbox.cubby(["inspect", "server", "--json"]).json();
    assert_eq!(report["args"], json!([argument]));
}

#[test]
fn the_users_home_is_no_project() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(["project", "add", "time"]);
    let error = Run::of(command.current_dir(sandbox.user_home()), "").fails();
    assert!(error.contains("can't be a project"), "{error}");
}
