//! `import`, and `import --undo`.

mod entries;
#[cfg(target_os = "linux")]
mod interrupted;
mod memory;
mod projects;
mod remote;
mod rules;
mod undo;

use cubby::cli::setup::Settings;
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::converter::Registry;
use super::versions::{component, settings};
use super::*;

const ZED: &str = "user/.config/zed/settings.json";
const CLAUDE: &str = "user/.claude.json";
const CODEX: &str = "user/.codex/config.toml";
const CURSOR: &str = "user/.cursor/mcp.json";
const KEY: &str = "hunter2-hunter2";

/// Each package has the tools `get`, `put` and `cut`.
fn with_registry() -> Sandbox {
    let registry = Registry::new();
    registry.write("1.wasm", component(1, &["get", "put", "cut"]));
    registry.0
}

/// Each package is a server whose tool `surroundings` gives its arguments and variables.
fn with_telling_registry() -> Sandbox {
    let registry = Registry::new();
    registry.write("1.wasm", fs::read(plugin("server")).unwrap());
    registry.0
}

fn npx(line: &str) -> Value {
    json!({"command": "npx", "args": shlex::split(&format!("-y {line}"))})
}

fn notes(key: &str) -> Value {
    json!({"command": "npx", "args": ["notes-mcp"], "env": {"NOTES_TOKEN": key}})
}

/// For the clients whose list is `mcpServers`.
fn write_servers(sandbox: &Sandbox, file: &str, servers: Value) {
    sandbox.write(file, format!("{:#}\n", json!({"mcpServers": servers})));
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.root().join(file)).unwrap()
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    let settings = Settings::read(&sandbox.root().join(file)).unwrap();
    settings.get(&[]).unwrap()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_object().unwrap().keys().map(|it| &**it).collect()
}

fn table(sandbox: &Sandbox, plugin: &str) -> Value {
    parsed(sandbox, "home/cubby.toml")["plugins"][plugin].take()
}

#[track_caller]
fn import(sandbox: &Sandbox) -> String {
    sandbox.cubby(["import", "--yes"]).ok()
}

#[track_caller]
fn undo(sandbox: &Sandbox) -> String {
    sandbox.cubby(["import", "--undo", "--yes"]).ok()
}

/// Every file under the sandbox's root that has `text`, but for the secrets.
fn plain_files_with(sandbox: &Sandbox, text: &str) -> String {
    let mut grep = std::process::Command::new("grep");
    grep.args(["-rlF", "--exclude-dir=secrets", "--exclude-dir=code", text]);
    Run::of(grep.arg(sandbox.root()), "").stdout
}

fn mixed_set_up() -> Sandbox {
    let sandbox = with_registry();
    sandbox.write("user/code/a.txt", "Good morning.");
    let files = npx("@modelcontextprotocol/server-filesystem@latest ~/code");
    let mut github = npx("@modelcontextprotocol/server-github");
    github["env"] = json!({"GITHUB_PERSONAL_ACCESS_TOKEN": KEY});
    let zed = json!({"context_servers": {
        "files": files,
        "clock": {"command": "uvx", "args": ["mcp-server-time", "--local-timezone=Asia/Tokyo"]},
        "old": {"command": "bunx", "args": ["notes-mcp@1.0.0"], "enabled": false},
        "from-an-extension": {"settings": {}},
    }});
    sandbox.write(ZED, format!("{zed:#}"));
    let fetch = [
        "run",
        "mcp-server-fetch",
        "--ignore-robots-txt",
        "--user-agent",
        "me",
    ];
    let claude = json!({
        "filesystem": files,
        "github": github,
        "web": {"command": "/usr/bin/pipx", "args": fetch},
        "browser": {"command": "docker", "args": ["run", "-i", "browser"]},
    });
    write_servers(&sandbox, CLAUDE, claude);
    let rules =
        json!({"permissions": {"deny": ["mcp__github__cut"], "ask": ["mcp__filesystem__write_*"]}});
    sandbox.write("user/.claude/settings.json", rules.to_string());
    sandbox
}

#[test]
fn a_set_up_is_shown_moved_served_and_put_back() {
    let sandbox = mixed_set_up();
    let before = [ZED, CLAUDE].map(|file| parsed(&sandbox, file));
    let mut transcript = session(&sandbox, &["import --yes", "secret list"]) + &config(&sandbox);
    assert_eq!(plain_files_with(&sandbox, KEY), "");
    assert_eq!(
        names(&parsed(&sandbox, ZED)["context_servers"]),
        ["from-an-extension", "cubby"]
    );
    assert_eq!(
        names(&parsed(&sandbox, CLAUDE)["mcpServers"]),
        ["browser", "cubby"]
    );

    let mut client = sandbox.serve();
    assert!(
        client
            .ok("read_text_file", json!({"path": "a.txt"}))
            .contains("Good morning.")
    );
    let tools = client.tool_names();
    for (tool, is_served) in [
        ("github_get", true),
        ("github_cut", false),
        ("old_get", false),
    ] {
        assert_eq!(tools.iter().any(|it| it == tool), is_served, "{tool}");
    }
    drop(client);

    transcript += &session(
        &sandbox,
        &[
            "import --yes",
            "import --undo --yes",
            "import --undo",
            "secret list",
        ],
    );
    assert_snapshot!(transcript);
    assert_eq!(
        parsed(&sandbox, ZED)["context_servers"],
        before[0]["context_servers"]
    );
    assert_eq!(parsed(&sandbox, CLAUDE), before[1]);
    assert_eq!(
        (settings(&sandbox), installed(&sandbox)),
        (String::new(), vec![])
    );
}

#[test]
fn nothing_changes_without_a_yes() {
    let sandbox = mixed_set_up();
    let before = read(&sandbox, CLAUDE);
    assert!(
        sandbox
            .cubby(["import"])
            .fails()
            .contains("there is no terminal")
    );
    let screen = typed(&sandbox, "import claude-code", &["n"]).fails();
    assert!(screen.contains("Move 3 servers behind cubby?"), "{screen}");
    assert!(!screen.contains("zed") && !screen.contains(KEY), "{screen}");
    assert_eq!(
        (read(&sandbox, CLAUDE), installed(&sandbox)),
        (before, vec![])
    );
    assert!(!sandbox.home().join("data/secrets").exists());
}

#[test]
fn doctor_names_what_still_runs_outside() {
    let sandbox = mixed_set_up();
    let outside = || {
        let report = anywhere(&sandbox, &sandbox.cubby(["doctor"]).stdout);
        let lines = report
            .lines()
            .filter(|it| it.ends_with("outside the sandbox"));
        Vec::from_iter(lines.map(|it| it.rsplit("): ").next().unwrap().to_owned()))
    };
    let before = [
        "files, clock, from-an-extension run outside the sandbox",
        "filesystem, github, web, browser run outside the sandbox",
    ];
    assert_eq!(outside(), before);
    sandbox.cubby(["import", "claude-code", "--yes"]).ok();
    assert_eq!(outside(), [before[0], "browser runs outside the sandbox"]);
}

#[test]
fn alike_entries_share_a_plugin_even_later_and_two_accounts_stay_two() {
    let sandbox = with_telling_registry();
    write_servers(
        &sandbox,
        CLAUDE,
        json!({"work": notes("work-key"), "home": notes("home-key")}),
    );
    write_servers(
        &sandbox,
        CURSOR,
        json!({"work": notes("home-key"), "home": notes("third-key")}),
    );
    let codex =
        "[mcp_servers.n]\ncommand = 'npx'\nargs = ['notes-mcp']\nenv.NOTES_TOKEN = 'work-key'\n";
    sandbox.write(CODEX, codex);
    sandbox.cubby(["import", "codex", "--yes"]).ok();
    assert!(import(&sandbox).contains("n, which is installed, replaces work in claude-code"));
    assert_eq!(installed(&sandbox), ["home-2.wasm", "home.wasm", "n.wasm"]);
    for (plugin, key) in [
        ("n", "work-key"),
        ("home", "home-key"),
        ("home-2", "third-key"),
    ] {
        assert!(
            sandbox
                .cubby(["call", &format!("{plugin}_surroundings")])
                .ok()
                .contains(key)
        );
    }

    sandbox.cubby(["import", "cursor", "--undo", "--yes"]).ok();
    assert_eq!(installed(&sandbox), ["home.wasm", "n.wasm"]);
    assert_eq!(
        names(&parsed(&sandbox, CURSOR)["mcpServers"]),
        ["work", "home"]
    );
}

#[test]
fn a_plugin_of_the_same_name_keeps_its_file_and_grants() {
    let sandbox = with_registry();
    sandbox.write("work/notes.wasm", component(7, &["get"]));
    sandbox.cubby(["add", "notes.wasm", "--net", "a.test"]).ok();
    sandbox.cubby(["add", "time", "--env", "TZ=UTC"]).ok();
    sandbox.cubby(["setup", "cursor", "--only", "notes"]).ok();
    let (before, mut cursor) = (settings(&sandbox), parsed(&sandbox, CURSOR));
    cursor["mcpServers"]["notes"] = npx("notes-mcp");
    cursor["mcpServers"]["clock"] = json!({"command": "uvx mcp-server-time --local-timezone UTC"});
    sandbox.write(CURSOR, cursor.to_string());

    import(&sandbox);
    assert_eq!(
        installed(&sandbox),
        ["notes-2.wasm", "notes.wasm", "time.wasm"]
    );
    assert!(read(&sandbox, CURSOR).contains("notes,notes-2,time"));
    undo(&sandbox);
    assert_eq!(settings(&sandbox), before);
    assert!(read(&sandbox, CURSOR).contains("\"notes,time\""));
}

#[test]
fn an_entry_stays_until_its_tools_are_listed() {
    let registry = Registry::new();
    registry.write("1.wasm", "no component");
    let (sandbox, clock) = (
        &registry.0,
        json!({"command": "uvx", "args": ["mcp-server-time"]}),
    );
    write_servers(
        sandbox,
        CURSOR,
        json!({"notes": notes(KEY), "clock": clock}),
    );
    let said = sandbox.cubby(["import", "--yes"]).fails();
    assert!(
        said.contains("error: notes in cursor stays where it is"),
        "{said}"
    );
    let servers = parsed(sandbox, CURSOR)["mcpServers"].take();
    assert_eq!(
        (names(&servers), &servers["notes"]),
        (vec!["notes", "cubby"], &notes(KEY))
    );
    assert!(!sandbox.cubby(["secret", "list"]).ok().contains("notes"));
}

#[test]
fn a_client_that_would_not_reach_the_plugins_keeps_its_entries() {
    let sandbox = with_registry();
    let home = sandbox.home();
    for (cubby, reason) in [
        (
            json!({"command": "cubby", "args": ["serve", "--home", "/other"]}),
            "another home",
        ),
        (
            json!({"command": "cubby", "args": ["serve", "--home", home], "disabled": true}),
            "turned off",
        ),
        (
            json!({"url": "https://cubby.test/mcp"}),
            "does not start `cubby serve`",
        ),
    ] {
        write_servers(
            &sandbox,
            CURSOR,
            json!({"cubby": cubby, "notes": npx("notes-mcp")}),
        );
        let before = read(&sandbox, CURSOR);
        assert!(import(&sandbox).contains(reason), "{reason}");
        assert_eq!(read(&sandbox, CURSOR), before);
    }
}
