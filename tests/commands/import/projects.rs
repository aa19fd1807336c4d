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
    let approval = json!({"enabledMcpjsonServers": ["ours"]});
    sandbox.write("work/.claude/settings.local.json", approval.to_string());
    let before = read(&sandbox, SHARED);

    assert!(import(&sandbox).contains("Moved 2 servers"));
    assert_eq!(names(&parsed(&sandbox, PROJECT)["plugins"]), ["mine", "ours"]);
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
