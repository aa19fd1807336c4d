//! What `--undo` gives back, and what it leaves alone.

use super::*;

const JSON: &str = r#"// My servers.
{
    "mcpServers": {
        // At work.
        "first": {
            "command": "npx", // Not bunx.
            "args": ["-y", "first"],
            // "env": {"TOKEN": "hunter2-hunter2"},
        }, // Slow.
        /* "retired": {"command": "npx"}, */
        "kept": { "command": "docker" },
        "last é": { "command": "npx", "args": ["last"] }
    }
}
"#;

const TOML: &str = r#"model = "x" # Mine.

# At work.
[mcp_servers.first]
command = "npx" # Not bunx.
args = ["-y", "first"]

[mcp_servers.kept]
command = "docker"

[mcp_servers."last é"]
command = "npx"
args = ["last"]
tool_timeout_sec = 1.5

[mcp_servers.first.env]
TOKEN = "hunter2-hunter2"
"#;

#[test]
fn a_file_comes_back_byte_for_byte_however_it_was_saved() {
    let forms: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace("    ", "\t"),
    ];
    for form in forms {
        let sandbox = with_registry();
        sandbox.write(CURSOR, form(JSON));
        sandbox.write(CODEX, form(TOML));
        assert!(import(&sandbox).contains("Moved 4 servers."));
        assert_eq!(plain_files_with(&sandbox, KEY), "");
        assert!(read(&sandbox, CURSOR).contains("retired"));
        undo(&sandbox);
        assert_eq!(
            [read(&sandbox, CURSOR), read(&sandbox, CODEX)],
            [form(JSON), form(TOML)]
        );
    }
}

#[test]
fn later_edits_of_a_file_are_kept() {
    let sandbox = with_registry();
    sandbox.write(CURSOR, JSON);
    sandbox.write(CODEX, TOML);
    let mut expected = [CURSOR, CODEX].map(|file| parsed(&sandbox, file));
    import(&sandbox);
    // As a client would write it, with nothing of the old layout.
    sandbox.write(
        CURSOR,
        r#"{"mcpServers":{"new":{"command":"a"}},"theme":1}"#,
    );
    sandbox.write(CODEX, "model = 'y'\n[mcp_servers.new]\ncommand = 'a'");
    undo(&sandbox);
    for (settings, list) in expected.iter_mut().zip(["mcpServers", "mcp_servers"]) {
        settings[list].as_object_mut().unwrap().remove("kept");
        settings[list]["new"] = json!({"command": "a"});
    }
    (expected[0]["theme"], expected[1]["model"]) = (json!(1), json!("y"));
    assert_eq!([CURSOR, CODEX].map(|file| parsed(&sandbox, file)), expected);
}

#[test]
fn an_entry_does_not_replace_a_newer_one_of_its_name() {
    let sandbox = with_registry();
    write_servers(&sandbox, CURSOR, json!({"notes": notes(KEY)}));
    import(&sandbox);
    write_servers(&sandbox, CURSOR, json!({"notes": notes("newer")}));
    let said = sandbox.cubby(["import", "--undo", "--yes"]).fails();
    assert!(said.contains("it has another `notes` now"), "{said}");
    assert_eq!(installed(&sandbox), ["notes.wasm"]);

    write_servers(&sandbox, CURSOR, json!({"renamed": notes("newer")}));
    undo(&sandbox);
    let expected = json!({"renamed": notes("newer"), "notes": notes(KEY)});
    assert_eq!(parsed(&sandbox, CURSOR)["mcpServers"], expected);
}

#[test]
fn a_changed_plugin_and_a_changed_key_are_kept() {
    let sandbox = with_registry();
    write_servers(
        &sandbox,
        CURSOR,
        json!({"a": notes("key-of-a"), "b": notes("key-of-b")}),
    );
    import(&sandbox);
    sandbox.cubby(["allow", "a", "--net", "a.test"]).ok();
    Run::of(
        &mut sandbox.command(["secret", "set", "b-notes-token"]),
        "rotated",
    )
    .ok();
    assert!(undo(&sandbox).contains("Kept a, as it has changed since."));
    assert_eq!(installed(&sandbox), ["a.wasm"]);
    assert_eq!(
        names(&parsed(&sandbox, CURSOR)["mcpServers"]),
        ["a", "b", "cubby"]
    );
    assert!(
        sandbox
            .cubby(["secret", "list"])
            .ok()
            .contains("b-notes-token")
    );
}

#[test]
fn a_record_of_a_later_version_is_left_alone() {
    let sandbox = with_registry();
    write_servers(&sandbox, CURSOR, json!({"notes": notes(KEY)}));
    let record = r#"{"version": 2, "entries": [], "plugins": [], "connections": []}"#;
    sandbox.write("home/data/import.json", record);
    assert!(
        sandbox
            .cubby(["import", "--yes"])
            .fails()
            .contains("a later version")
    );
    assert_eq!(read(&sandbox, "home/data/import.json"), record);
}
