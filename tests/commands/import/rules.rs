//! Clients' rules for single tools.

use super::*;

const GEMINI: &str = "user/.gemini/settings.json";
const OPENCODE: &str = "user/.config/opencode/opencode.json";

/// Each case denies `cut` and asks about `put`, in a server named `my.notes`.
#[test]
fn deny_becomes_disable_and_ask_becomes_approve() {
    let list = json!({"my.notes": npx("notes-mcp")});
    let zed = json!({"context_servers": list, "agent": {
        "tool_permissions": {"default": "confirm", "tools": {
            "mcp:my.notes:put": {"default": "confirm"},
            "mcp:other:get": {"default": "deny"},
        }},
        "default_profile": "mine",
        "profiles": {"mine": {"context_servers": {"my.notes": {"tools": {"cut": false, "get": true}}}}},
    }});
    let claude = json!({"permissions": {
        "deny": ["mcp__my_notes__c*", "mcp__my", "Bash(rm *)"],
        "ask": ["mcp__*__put", "mcp__my_notes__gone", "mcp__*"],
    }});
    let codex = "[mcp_servers.'my.notes']\ncommand = 'npx'\nargs = ['notes-mcp']\nenabled_tools = ['get', 'put']\n\
                 default_tools_approval_mode = 'prompt'\ntools.get.approval_mode = 'approve'\n";
    let mut gemini = json!({"mcpServers": list});
    gemini["mcpServers"]["my.notes"]["excludeTools"] = json!(["cut"]);
    let policy = "[[rule]]\nmcpName = 'my.notes'\ntoolName = ['get']\ndecision = 'allow'\npriority = 9\n\
                  [[rule]]\nmcpName = 'my.notes'\ndecision = 'ask_user'\npriority = 1\n";
    let opencode = json!({
        "mcp": {"my.notes": {"type": "local", "command": ["npx", "notes-mcp"]}},
        "permission": {"*": "ask", "my_notes_*": "deny", "my_notes_get": "allow", "*_put": "ask"},
    });
    let cases = [
        vec![(ZED, zed.to_string())],
        vec![
            (CLAUDE, json!({"mcpServers": list}).to_string()),
            ("work/.claude/settings.local.json", claude.to_string()),
        ],
        vec![(CODEX, codex.to_owned())],
        vec![
            (GEMINI, gemini.to_string()),
            ("user/.gemini/policies/mine.toml", policy.to_owned()),
        ],
        vec![(OPENCODE, opencode.to_string())],
    ];
    for files in cases {
        let sandbox = with_registry();
        for (file, text) in &files {
            sandbox.write(file, text);
        }
        let said = import(&sandbox);
        let table = table(&sandbox, "my-notes");
        assert_eq!(
            [&table["disable"], &table["approve"]],
            [&json!(["cut"]), &json!(["put"])],
            "{said}"
        );
    }
}

#[test]
fn a_plugin_that_entries_share_gets_the_rules_of_each() {
    let sandbox = with_registry();
    let mut entry = npx("notes-mcp");
    entry["disabledTools"] = json!(["cut"]);
    write_servers(&sandbox, CURSOR, json!({"notes": entry}));
    import(&sandbox);
    write_servers(&sandbox, CLAUDE, json!({"n": npx("notes-mcp")}));
    sandbox.write(
        "user/.claude/settings.json",
        r#"{"permissions": {"ask": ["mcp__n"]}}"#,
    );
    import(&sandbox);
    let table = table(&sandbox, "notes");
    assert_eq!(
        [&table["disable"], &table["approve"]],
        [&json!(["cut"]), &json!(["get", "put", "cut"])]
    );
    undo(&sandbox);
    assert_eq!(installed(&sandbox), [""; 0]);
}

#[test]
fn a_server_that_is_off_stays_off() {
    let sandbox = with_registry();
    let servers = json!({"a": npx("a"), "b": npx("b"), "c": npx("c")});
    sandbox.write(
        GEMINI,
        json!({"mcpServers": servers, "mcp": {"excluded": ["a"]}}).to_string(),
    );
    sandbox.write(
        "user/.gemini/mcp-server-enablement.json",
        r#"{"b": {"enabled": false}}"#,
    );
    let project = sandbox.work().display().to_string();
    let claude = json!({"mcpServers": {"d": npx("d")}, "projects": {project: {"disabledMcpServers": ["d"]}}});
    sandbox.write(CLAUDE, claude.to_string());
    let said = anywhere(&sandbox, &import(&sandbox));
    assert!(
        said.contains("d in claude-code  it is turned off in /ROOT/work alone"),
        "{said}"
    );
    let mut tools = sandbox.serve().tool_names();
    tools.retain(|name| name.ends_with("_get"));
    assert_eq!(
        (tools, installed(&sandbox).len()),
        (vec!["c_get".to_owned()], 3)
    );
}

#[test]
fn a_client_that_allows_only_listed_servers_keeps_them() {
    let sandbox = with_registry();
    let servers = json!({"a": npx("a")});
    sandbox.write(
        GEMINI,
        json!({"mcpServers": servers, "mcp": {"allowed": ["a"]}}).to_string(),
    );
    let profile = json!({"enable_all_context_servers": false, "context_servers": {"a": {"tools": {"get": true}}}});
    sandbox.write(
        ZED,
        json!({"context_servers": servers, "agent": {"profiles": {"write": profile}}}).to_string(),
    );
    assert_eq!(
        import(&sandbox)
            .matches("would not use cubby's tools")
            .count(),
        2
    );
}
