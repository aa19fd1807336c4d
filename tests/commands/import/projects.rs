//! Entries that only one project has.

use super::*;

const SHARED: &str = "work/.mcp.json";
const PROJECT: &str = "work/cubby.project.toml";

fn tools_in(sandbox: &Sandbox, folder: &str) -> String {
    let mut list = sandbox.command(["list"]);
    Run::of(list.current_dir(sandbox.root().join(folder)), "").ok()
}

#[test]
fn a_projects_entries_hold_for_it_alone_and_leave_no_file_behind() {
    let sandbox = with_registry();
    let folder = sandbox.work().display().to_string();
    let own = json!({"projects": {folder: {"mcpServers": {"mine": notes(KEY)}}}});
    sandbox.write(CLAUDE, own.to_string());
    write_servers(&sandbox, SHARED, json!({"ours": npx("tickets-mcp")}));
    let before = read(&sandbox, SHARED);

    assert!(import(&sandbox).contains("Moved 2 servers"));
    assert_eq!(
        names(&parsed(&sandbox, PROJECT)["plugins"]),
        ["mine", "ours"]
    );
    assert_eq!(plain_files_with(&sandbox, KEY), "");
    for name in ["mine", "ours"] {
        assert!(tools_in(&sandbox, "work").contains(name));
        assert!(!tools_in(&sandbox, "user").contains(name));
    }

    undo(&sandbox);
    assert_eq!(parsed(&sandbox, CLAUDE)["projects"], own["projects"]);
    assert_eq!(read(&sandbox, SHARED), before);
    for name in [PROJECT, "work/cubby.locks"] {
        assert!(!sandbox.root().join(name).exists(), "{name}");
    }
}

#[test]
fn an_entry_that_reaches_out_of_its_project_stays() {
    let sandbox = with_registry();
    sandbox.write("user/code/a.txt", "");
    let files = npx("@modelcontextprotocol/server-filesystem ~/code");
    write_servers(&sandbox, SHARED, json!({"files": files}));
    let before = read(&sandbox, SHARED);
    let run = sandbox.cubby(["import", "--yes"]);
    let said = run.stdout + &run.stderr;
    assert!(said.contains("only what is inside the project"), "{said}");
    assert_eq!(read(&sandbox, SHARED), before);
    assert!(!sandbox.root().join(PROJECT).exists());
}

#[test]
fn a_later_plugin_of_the_persons_does_not_take_a_projects_name() {
    let sandbox = with_registry();
    write_servers(&sandbox, SHARED, json!({"notes": notes(KEY)}));
    import(&sandbox);
    write_servers(&sandbox, CURSOR, json!({"notes": notes("another-key")}));
    import(&sandbox);
    assert_eq!(installed(&sandbox), ["notes-2.wasm"]);
}

#[test]
fn a_projects_graph_comes_along_and_goes_back_only_if_it_lies_in_the_project() {
    let sandbox = Sandbox::new();
    let graph = r#"{"type":"entity","name":"Ada","entityType":"person","observations":[]}"#;
    let entry = |file: &str| {
        let mut entry = npx("@modelcontextprotocol/server-memory");
        entry["env"] = json!({"MEMORY_FILE_PATH": sandbox.write(file, graph)});
        entry
    };
    let servers = json!({"inside": entry("work/a.jsonl"), "outside": entry("user/a.jsonl")});
    write_servers(&sandbox, SHARED, servers);
    assert!(import(&sandbox).contains("a memory file outside the project"));
    assert!(
        sandbox
            .cubby(["call", "memory_read_graph"])
            .ok()
            .contains("Ada")
    );
    undo(&sandbox);
    assert_eq!(read(&sandbox, "work/a.jsonl").trim(), graph);
    assert_eq!(
        names(&parsed(&sandbox, SHARED)["mcpServers"]),
        ["inside", "outside"]
    );
}
