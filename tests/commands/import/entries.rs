//! How each client spells an entry, and what can't move.

use super::*;

/// What the server behind the one plugin is started with.
fn surroundings(sandbox: &Sandbox, plugin: &str) -> Value {
    sandbox
        .cubby(["call", &format!("{plugin}_surroundings")])
        .json()
}

#[test]
fn one_server_as_eight_clients_spell_it_becomes_one_plugin() {
    let sandbox = with_telling_registry();
    let env = |token: &str| json!({"NOTES_TOKEN": token, "PORT": 80, "PATH": "/opt/bin"});
    let args = json!(["--yes", "notes-mcp@latest", "-p", "a b"]);
    let usual =
        |token| json!({"notes": {"command": "/opt/bin/npx", "args": args, "env": env(token)}});
    let old_zed = json!({"command": {"path": "npx", "args": args, "env": env(KEY)}});
    sandbox.write(
        ZED,
        json!({"context_servers": {"notes": old_zed}}).to_string(),
    );
    write_servers(&sandbox, CLAUDE, usual("${UNSET:-}${NOTES_TOKEN}"));
    write_servers(
        &sandbox,
        "user/.gemini/settings.json",
        usual("$NOTES_TOKEN"),
    );
    let line = json!({"command": "pnpm dlx notes-mcp -p 'a b'", "env": env("${env:NOTES_TOKEN}")});
    write_servers(&sandbox, CURSOR, json!({"notes": line}));
    let apps = if cfg!(target_os = "macos") {
        "user/Library/Application Support"
    } else {
        "user/.config"
    };
    write_servers(
        &sandbox,
        &format!("{apps}/Claude/claude_desktop_config.json"),
        usual(KEY),
    );
    sandbox.write(
        format!("{apps}/Code/User/mcp.json"),
        json!({"servers": usual("${env:NOTES_TOKEN}")}).to_string(),
    );
    let command = ["bun", "x", "notes-mcp", "-p", "a b"];
    let local =
        json!({"type": "local", "command": command, "environment": env("{env:NOTES_TOKEN}")});
    sandbox.write(
        "user/.config/opencode/opencode.jsonc",
        json!({"mcp": {"notes": local}}).to_string(),
    );
    let codex = "[mcp_servers.notes]\ncommand = 'env'\nargs = ['PORT=80', 'npx', 'notes-mcp', '-p', 'a b']\n\
                 env_vars = ['NOTES_TOKEN']\ntool_timeout_sec = 90\n";
    sandbox.write(CODEX, codex);

    let said = Run::of(
        sandbox.command(["import", "--yes"]).env("NOTES_TOKEN", KEY),
        "",
    )
    .ok();
    assert!(said.contains("Moved 8 servers."), "{said}");
    assert_eq!(installed(&sandbox), ["notes.wasm"]);
    let seen = surroundings(&sandbox, "notes");
    assert_eq!(seen["args"].as_array().unwrap()[1..], ["-p", "a b"]);
    assert_eq!(seen["env"], json!({"NOTES_TOKEN": KEY, "PORT": "80"}));
    assert_eq!(table(&sandbox, "notes")["timeout"], "90s");
    assert_eq!(plain_files_with(&sandbox, KEY), "");
}

#[test]
fn a_key_among_the_arguments_goes_to_the_variable_of_the_recipe() {
    let sandbox = with_telling_registry();
    let servers = json!({
        "docs": npx(&format!("@upstash/context7-mcp --api-key {KEY}")),
        "db": npx("@modelcontextprotocol/server-postgres postgres://me:p%40sswort@db.test/shop"),
    });
    write_servers(&sandbox, CURSOR, servers);
    import(&sandbox);
    let (docs, db) = (surroundings(&sandbox, "docs"), surroundings(&sandbox, "db"));
    assert!(
        docs["env"]["CONTEXT7_API_KEY"]
            .as_str()
            .unwrap()
            .contains("placeholder")
    );
    assert_eq!(db["args"][1], "postgres://me@db.test/shop");
    assert_eq!(db["env"]["PGPASSWORD"], "p@sswort");
    assert_eq!(table(&sandbox, "db")["net"], json!(["tcp://db.test:5432"]));
    assert_eq!(
        plain_files_with(&sandbox, KEY) + &plain_files_with(&sandbox, "sswort"),
        ""
    );
}

#[test]
fn a_variable_among_the_arguments_is_filled_in_though_the_entry_sets_it_too() {
    let sandbox = with_telling_registry();
    let mut entry = npx("notes-mcp --team ${TEAM}");
    entry["env"] = json!({"TEAM": "${TEAM}", "DB": "host=a password=b", "MYSQL_PWD": "admin"});
    write_servers(&sandbox, CLAUDE, json!({"notes": entry}));
    Run::of(sandbox.command(["import", "--yes"]).env("TEAM", "red"), "").ok();
    assert_eq!(table(&sandbox, "notes")["args"], json!(["--team", "red"]));
    assert_eq!(table(&sandbox, "notes")["timeout"], "60s");
    assert!(!settings(&sandbox).contains("password=") && !settings(&sandbox).contains("admin"));
}

#[test]
fn zeds_entry_for_the_open_project_stays() {
    let sandbox = Sandbox::new();
    let files = npx("@modelcontextprotocol/server-filesystem .");
    sandbox.write(
        ZED,
        json!({"context_servers": {"files": files}}).to_string(),
    );
    assert!(import(&sandbox).contains("zed does not tell cubby which"));
    assert_eq!(installed(&sandbox), [""; 0]);
}

#[test]
fn paths_and_urls_are_granted_and_text_is_no_reference() {
    let sandbox = with_telling_registry();
    let vault = sandbox.write("user/vault/a.md", "").with_file_name("");
    let mut entry = npx("--package notes-mcp notes-bin --dir=./vault");
    entry["cwd"] = json!(sandbox.user_home());
    entry["env"] = json!({"URL": "https://notes.test/v1", "HOME": sandbox.user_home(), "TEXT": "${secret:mine}"});
    sandbox.write(
        ZED,
        json!({"context_servers": {"notes": entry}}).to_string(),
    );
    Run::of(&mut sandbox.command(["secret", "set", "mine"]), KEY).ok();
    import(&sandbox);
    let (table, vault) = (
        table(&sandbox, "notes"),
        vault.components().as_path().to_str().unwrap(),
    );
    assert_eq!(
        [&table["read"], &table["net"]],
        [&json!([vault]), &json!(["notes.test"])]
    );
    let seen = surroundings(&sandbox, "notes");
    assert_eq!(seen["args"][1], format!("--dir={vault}"));
    assert_eq!(seen["env"]["TEXT"], "${secret:mine}");
    assert!(read(&sandbox, "bin/install.job").contains("notes-bin"));
}

#[test]
fn what_can_not_move_stays_with_its_reason_and_shows_no_key() {
    let sandbox = with_registry();
    let with = |key: &str, value: Value| {
        let mut entry = npx("notes-mcp");
        entry[key] = value;
        entry
    };
    let servers = json!({
        "script": {"command": "node", "args": ["server.js"]},
        "native\u{1b}[2J": {"command": "/opt/server"},
        "range": npx("notes-mcp@^1"),
        "git": npx(&format!("git+https://me:{KEY}@git.test/notes")),
        "registry": npx("--registry https://npm.test notes-mcp"),
        "own-registry": with("env", json!({"npm_config_registry": "https://npm.test"})),
        "key": npx(&format!("notes-mcp --token={KEY}")),
        "no-key": npx("@modelcontextprotocol/server-github"),
        "relative": npx("notes-mcp ./notes"),
        "workspace": npx("notes-mcp '${workspaceFolder}'"),
        "input": with("env", json!({"TOKEN": "${input:token}"})),
        "unset": with("env", json!({"TOKEN": "${env:UNSET}"})),
        "env-file": with("envFile", json!(".env")),
        "malformed": with("args", json!(KEY)),
        "proxy": {"command": "uvx", "args": ["mcp-server-fetch", "--proxy-url", "http://proxy.test"]},
        "plain-http": {"url": "http://mcp.test/mcp"},
        "key-in-path": {"url": "https://mcp.test/s/4f9a0c1b7e2d4f9a0c1b7e2d/mcp"},
        "own-client": {"url": "https://mcp.test/mcp", "auth": {"CLIENT_ID": "a", "CLIENT_SECRET": KEY}},
    });
    write_servers(&sandbox, CURSOR, servers);
    sandbox.write(ZED, "{\"context_servers\": {");
    let before = read(&sandbox, CURSOR);
    let transcript = session(&sandbox, &["import --yes"]);
    assert!(!transcript.contains(KEY));
    assert_snapshot!(transcript);
    assert_eq!(read(&sandbox, CURSOR), before);
}
