//! `setup`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::*;

const ZED: &str = "user/.config/zed/settings.json";
const CURSOR: &str = "user/.cursor/mcp.json";

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.root().join(file)).unwrap()
}

fn cursor_entry(sandbox: &Sandbox) -> Value {
    serde_json::from_str::<Value>(&read(sandbox, CURSOR)).unwrap()["mcpServers"]["cubby"].take()
}

#[test]
#[cfg(target_os = "linux")]
fn each_client_gets_what_print_shows_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::new();
    let mut transcript = String::new();
    for client in ["zed", "claude-desktop", "claude-code", "cursor", "vscode"] {
        let printed = sandbox.cubby(["setup", client, "--print"]);
        let files = printed
            .stderr
            .lines()
            .map(|line| &line["In ".len()..line.len() - 1]);
        let files: Vec<_> = files.collect();
        assert!(files.iter().all(|file| !fs::exists(file).unwrap()));

        let line = format!("setup {client}");
        transcript += &session(&sandbox, &[&line, &line]);
        let written: String = files.iter().map(|file| read(&sandbox, file)).collect();
        let values = |text| {
            serde_json::Deserializer::from_str(text)
                .into_iter()
                .map(Result::unwrap)
        };
        assert_eq!(
            values(&written).collect::<Vec<Value>>(),
            values(&printed.stdout).collect::<Vec<Value>>()
        );
        transcript += &anywhere(&sandbox, &written);
    }
    assert_snapshot!(transcript);
}

#[test]
fn comments_other_entries_and_line_ends_are_kept() {
    let settings = r#"// Zed settings
{
    "theme": "One Dark", // Easy on the eyes.
    "context_servers": {
        /* Not cubby. */
        "other": { "command": "other", "args": [] },
    },
    "agent": {
        "tool_permissions": {
            "tools": {
                "terminal": {
                    "always_confirm": [
                        { "pattern": "sudo" },
                    ],
                },
            },
        },
    },
}
"#;
    let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let sandbox = Sandbox::new();
    let set_up = |text: &str| {
        sandbox.write(ZED, text);
        sandbox.cubby(["setup", "zed"]).ok();
        read(&sandbox, ZED)
    };
    let after = set_up(settings);
    assert_snapshot!(anywhere(&sandbox, &after));
    assert_eq!(
        set_up(&as_windows_saves(settings)),
        as_windows_saves(&after)
    );
}

#[test]
fn a_users_additions_to_the_entry_outlast_a_move() {
    let sandbox = Sandbox::new();
    let entry = |command: &str, home: &str| json!({"type": "stdio", "command": command, "args": ["serve", "--home", home, "--only", "time"], "env": {"A": "b"}});
    sandbox.write(
        CURSOR,
        json!({"mcpServers": {"cubby": entry("/old/cubby", "/old")}}).to_string(),
    );
    sandbox.cubby(["setup", "cursor"]).ok();
    assert_eq!(
        cursor_entry(&sandbox),
        entry(
            env!("CARGO_BIN_EXE_cubby"),
            sandbox.home().to_str().unwrap()
        )
    );
}

#[test]
fn without_a_home_the_server_is_told_where_the_platforms_folders_are() {
    let sandbox = Sandbox::new();
    let mut setup = sandbox.command(["setup", "cursor"]);
    Run::of(
        setup.env_remove("CUBBY_HOME").env("XDG_DATA_HOME", "/data"),
        "",
    )
    .ok();
    let entry = cursor_entry(&sandbox);
    assert_eq!(
        (&entry["args"], &entry["env"]),
        (&json!(["serve"]), &json!({"XDG_DATA_HOME": "/data"}))
    );
}

#[test]
fn settings_that_are_not_understood_are_left_alone() {
    let sandbox = Sandbox::new();
    let mut transcript = String::new();
    for text in [
        "{\n  \"a\": 1\n  \"b\": 2\n}",
        "[]",
        r#"{"mcpServers": []}"#,
        r#"{"mcpServers": {"cubby": {"url": "http://127.0.0.1:8080/mcp"}}}"#,
        r#"{"mcpServers": {"cubby": {"command": "docker", "args": ["run", "cubby", "serve"]}}}"#,
    ] {
        sandbox.write(CURSOR, text);
        transcript += &session(&sandbox, &["setup cursor"]);
        assert_eq!(read(&sandbox, CURSOR), text);
    }
    assert!(
        !sandbox
            .user_home()
            .join(".cursor/permissions.json")
            .exists()
    );
    assert_snapshot!(transcript);
}

#[test]
fn a_program_in_a_runners_cache_is_copied_to_where_it_lasts() {
    let sandbox = Sandbox::new();
    let cache = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = cache.path().join("_npx/cubby");
    fs::create_dir(program.parent().unwrap()).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_cubby"), &program).unwrap();
    let copy = sandbox.write("home/data/bin/cubby", "an older version");
    let run = |program, args: &[&str]| {
        let mut command = std::process::Command::new(program);
        command.args(args).arg("--home").arg(sandbox.home());
        Run::of(command.env_clear().env("HOME", sandbox.user_home()), "").ok()
    };
    run(&program, &["setup", "cursor"]);
    drop(cache);
    assert_eq!(cursor_entry(&sandbox)["command"], json!(copy));
    assert!(run(&copy, &["doctor"]).contains("starts, and lists"));
}
