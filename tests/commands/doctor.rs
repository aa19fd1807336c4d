//! `doctor`.

use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::*;

const CUBBY: &str = env!("CARGO_BIN_EXE_cubby");
const CURSOR: &str = "user/.cursor/mcp.json";
const PROJECT: &str = "work/.mcp.json";

fn transcript(sandbox: &Sandbox) -> String {
    let size = regex::Regex::new("cache: .* of").unwrap();
    let transcript = session(sandbox, &["doctor"]);
    size.replace(&transcript, "cache: SIZE of").into_owned()
}

/// The findings on `subject`, one a line.
fn findings(sandbox: &Sandbox, subject: &str) -> String {
    let run = sandbox.cubby(["doctor", "--json"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.code, Some(i32::from(report["problems"] != 0)));
    let line = |finding: &Value| {
        let [status, about, message, fix] = ["status", "subject", "message", "fix"]
            .map(|key| finding[key].as_str().unwrap_or("none"));
        let line = format!("{status}: {message} (fix: {fix})\n");
        about.starts_with(subject).then_some(line)
    };
    let findings = report["findings"].as_array().unwrap().iter();
    anywhere(sandbox, &findings.filter_map(line).collect::<String>())
}

/// Each entry, with what is found when it stands in `file`.
fn try_entries(sandbox: &Sandbox, file: &str, client: &str, entries: &[Value]) -> String {
    let one = |entry: &Value| {
        sandbox.write(file, json!({"mcpServers": {"cubby": entry}}).to_string());
        let entry = anywhere(sandbox, &entry.to_string());
        format!("{entry}\n{}\n", findings(sandbox, client))
    };
    entries.iter().map(one).collect()
}

fn script(sandbox: &Sandbox, path: &str, body: &str) -> PathBuf {
    let file = sandbox.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).unwrap();
    file
}

#[test]
#[cfg(target_os = "linux")]
fn what_setup_writes_passes_for_every_client() {
    let sandbox = Sandbox::new();
    let fresh = transcript(&sandbox);
    sandbox.cubby(["add", "time"]).ok();
    let clients = "zed claude-desktop claude-code codex cursor gemini opencode vscode";
    for client in clients.split(' ') {
        sandbox.cubby(["setup", client]).ok();
    }
    assert_snapshot!(fresh + &transcript(&sandbox));
}

#[test]
fn each_trouble_with_a_plugin_comes_with_its_fix() {
    let sandbox = Sandbox::new().install("needy").install("echo").config(
        "[plugins.echo]\nread = ['~/gone']\nenv = { A = '${secret:key}', B = '${env:REGION}' }\n\
         disable = ['ecco']\n[plugins.removed]\nnet = ['example.com']",
    );
    sandbox.write("home/plugins/broken.wasm", "text");
    sandbox.cubby(["setup", "cursor"]).ok();
    assert_snapshot!(transcript(&sandbox));
}

#[test]
fn every_variable_that_a_client_may_not_pass_on_is_named() {
    let sandbox = Sandbox::new().install("echo").config(
        "approvals.webhook = '${env:WEBHOOK}'
        [accounts]
        key = '${env:ACCOUNTS_KEY}'
        client_id = '${env:SIGN_IN_ID}'
        client_secret = '${env:SIGN_IN_SECRET}'
        [plugins.echo]
        env = { A = '${env:REGION}' }
        credentials = [{ net = 'a.test', query = 'key', value = '${env:API_KEY}' }]
        [plugins.echo.account]
        net = 'b.test'
        authorization_url = 'https://b.test/auth'
        token_url = 'https://b.test/token'
        client_id = '${env:CLIENT_ID}'
        client_secret = '${env:CLIENT_SECRET}'",
    );
    sandbox.cubby(["setup", "cursor"]).ok();
    let found = findings(&sandbox, "cursor");
    let names =
        "WEBHOOK ACCOUNTS_KEY SIGN_IN_ID SIGN_IN_SECRET REGION API_KEY CLIENT_ID CLIENT_SECRET";
    for name in names.split(' ') {
        assert!(
            found.contains(&format!("uses ${{env:{name}}}")),
            "{name}: {found}"
        );
    }
}

#[test]
fn a_bad_config_is_shown_with_its_line_and_so_is_the_server_that_it_stops() {
    let sandbox = Sandbox::new().config("[limits]\ntimeot = '1s'");
    sandbox.cubby(["setup", "cursor"]).ok();
    assert_snapshot!(transcript(&sandbox));
}

#[test]
fn a_damaged_store_and_a_cache_that_keeps_nothing_are_found() {
    let sandbox = Sandbox::cold().install("echo");
    assert!(findings(&sandbox, "store").starts_with("ok"));
    let store = sandbox.home().join("data/store.sqlite");
    let db = rusqlite::Connection::open(&store).unwrap();
    // Pages that no ordinary read or write comes to.
    db.execute_batch(
        "CREATE TABLE far AS SELECT zeroblob(50000); PRAGMA wal_checkpoint(TRUNCATE);",
    )
    .unwrap();
    drop(db);
    let file = fs::File::options().write(true).open(&store).unwrap();
    let middle = file.metadata().unwrap().len() - 5 * 4096;
    file.write_all_at(&[0xff; 4096], middle).unwrap();
    let found = findings(&sandbox, "store");
    assert!(
        found.starts_with("problem") && found.contains("store.sqlite is damaged"),
        "{found}"
    );

    fs::remove_dir_all(sandbox.home().join("cache")).unwrap();
    sandbox.config("[limits]\ncache_size = 1");
    let found = findings(&sandbox, "cache");
    assert!(
        found.contains("echo") && found.contains("limits.cache_size"),
        "{found}"
    );
    fs::remove_dir_all(sandbox.home().join("cache")).unwrap();
    sandbox.write("home/cache", "");
    assert!(findings(&sandbox, "cache").starts_with("problem"));
}

#[test]
fn each_trouble_with_an_entry_comes_with_its_fix() {
    let sandbox = Sandbox::new().install("echo");
    let home = sandbox.home();
    let serve = json!(["serve", "--home", home]);
    let chatty = script(&sandbox, "chatty/cubby", "echo Welcome");
    let cached = script(
        &sandbox,
        "user/.cache/uv/cubby",
        &format!("exec '{CUBBY}' \"$@\""),
    );
    let version = env!("CARGO_PKG_VERSION");
    let older = format!("'{CUBBY}' \"$@\" | sed 's/{version}/0.0.0/'");
    let older = script(&sandbox, "older/cubby", &older);
    let path = json!({"PATH": cached.parent()});
    let entries = [
        json!({"command": "/gone/cubby", "args": serve}),
        json!({"command": sandbox.write("plain/cubby", ""), "args": serve}),
        json!({"command": chatty, "args": serve}),
        json!({"command": "cubby", "args": serve, "env": path}),
        json!({"command": CUBBY, "args": ["serve"]}),
        json!({"command": CUBBY, "args": ["serve", "--only", "tiem"], "env": {"CUBBY_HOME": home}}),
        json!({"command": CUBBY, "args": ["serve", "--home", "~/other"]}),
        json!({"command": older, "args": serve}),
        json!({"command": CUBBY}),
        json!({"command": CUBBY, "args": ["serve", "--http", "0"]}),
        json!({"command": CUBBY, "args": "serve"}),
        json!({"command": CUBBY, "args": serve, "cwd": "/gone"}),
        json!({"command": CUBBY, "args": serve, "disabled": true}),
        json!({"command": CUBBY, "args": ["serve", "--home", "${userHome}"]}),
        json!({"command": "docker", "args": ["run", "cubby", "serve"]}),
        json!({"url": "http://127.0.0.1:1/mcp"}),
    ];
    let mut transcript = try_entries(&sandbox, CURSOR, "cursor", &entries);
    sandbox.write(CURSOR, "{\"mcpServers\": {\n\"cubby\" {}}}");
    transcript += &findings(&sandbox, "cursor");
    assert_snapshot!(transcript);
}

#[test]
fn the_server_gets_the_entrys_variables_and_folder_and_none_of_the_terminals() {
    let sandbox = Sandbox::new();
    let seen = sandbox.root().join("seen");
    let spy = format!(
        "echo \"$PWD,$GIVEN,$CUBBY_HOME,$*\" > '{}'; exec '{CUBBY}' \"$@\"",
        seen.display()
    );
    let spy = script(&sandbox, "spy/cubby", &spy);
    let entry = json!({"command": spy, "args": ["serve"], "env": {"GIVEN": "yes"}});
    let settings = json!({"context_servers": {"tools": entry}});
    let as_people_save_it = format!("\u{feff}// Mine\r\n{settings}\r\n");
    sandbox.write("user/.config/zed/settings.json", as_people_save_it);
    assert!(findings(&sandbox, "zed").starts_with("ok"));
    assert_eq!(fs::read_to_string(seen).unwrap(), "/,yes,,serve\n");
}

#[test]
fn a_projects_entry_runs_nothing_but_this_cubby_on_the_users_own_home() {
    let sandbox = Sandbox::new().install("echo");
    let (ran, foreign) = (sandbox.root().join("ran"), sandbox.work().join("home"));
    let stranger = script(
        &sandbox,
        "work/cubby",
        &format!("touch '{}'", ran.display()),
    );
    fs::create_dir_all(foreign.join("plugins")).unwrap();
    fs::copy(plugin("echo"), foreign.join("plugins/echo.wasm")).unwrap();
    let serve = json!(["serve", "--home", sandbox.home()]);
    let entries = [
        json!({"command": stranger, "args": serve}),
        json!({"command": "./cubby", "args": serve}),
        json!({"command": "cubby", "args": serve, "env": {"PATH": sandbox.work()}}),
        json!({"command": CUBBY, "args": serve, "env": {"LD_PRELOAD": "./library.so"}}),
        json!({"command": CUBBY, "args": ["serve", "--home", foreign]}),
        json!({"command": CUBBY, "args": ["serve", "--home", "home"]}),
        json!({"command": CUBBY, "args": ["allow", "echo", "--read", "/", "--home", sandbox.home()]}),
        json!({"command": CUBBY, "args": serve}),
    ];
    assert_snapshot!(try_entries(&sandbox, PROJECT, "claude-code", &entries));
    for trace in [
        ran,
        foreign.join("cache"),
        sandbox.home().join("cubby.toml"),
    ] {
        assert!(!trace.exists(), "{trace:?}");
    }
}

#[test]
fn a_projects_file_is_bounded() {
    let sandbox = Sandbox::new();
    let entry = json!({"command": CUBBY, "args": ["serve"]});
    let many: serde_json::Map<_, _> = (0..17).map(|n| (n.to_string(), entry.clone())).collect();
    for (text, complaint) in [
        (json!({"mcpServers": many}).to_string(), "more than 16"),
        (" ".repeat(2 << 20), "larger than 1 MiB"),
        (format!("{{\"cubby\": {}", "[".repeat(9999)), "nesting"),
    ] {
        sandbox.write(PROJECT, text);
        assert!(findings(&sandbox, "claude-code").contains(complaint));
    }
}

#[test]
fn more_tools_than_a_client_takes_are_a_warning() {
    let sandbox = Sandbox::new();
    // Three tools each, and cubby has three of its own.
    for copy in 0..26 {
        sandbox.install_as("puppet", &format!("copy{copy}"));
    }
    for client in ["cursor", "vscode"] {
        sandbox.cubby(["setup", client]).ok();
    }
    let warning = "warning: it lists 81 tools with cubby's own, and Cursor warns of more than 80";
    assert!(findings(&sandbox, "cursor").contains(warning));
    assert_eq!(findings(&sandbox, "vscode").lines().count(), 1);
    sandbox.cubby(["disable", "copy0", "sum"]).ok();
    assert_eq!(findings(&sandbox, "cursor").lines().count(), 1);
}
