//! The graph of the reference memory server.

use super::*;

const GRAPH: &str = "user/memory.jsonl";

fn line(name: &str) -> String {
    let entity =
        json!({"type": "entity", "name": name, "entityType": "person", "observations": []});
    format!("{entity}\n")
}

fn with_memory(file: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut entry = npx("@modelcontextprotocol/server-memory");
    entry["env"] = json!({"MEMORY_FILE_PATH": file.map(|it| sandbox.root().join(it))});
    // An allow list bars the tools that carry the graph, too.
    entry["includeTools"] = json!(["read_graph", "create_entities", "delete_entities"]);
    write_servers(
        &sandbox,
        "user/.gemini/settings.json",
        json!({"brain": entry}),
    );
    sandbox
}

fn learn(sandbox: &Sandbox, name: &str) {
    let entities =
        json!({"entities": [{"name": name, "entityType": "person", "observations": []}]});
    sandbox
        .cubby(["call", "create_entities", &entities.to_string()])
        .ok();
}

#[test]
fn the_file_comes_along_and_goes_back_with_what_was_learnt_and_forgotten() {
    let cached =
        "user/.npm/_npx/1/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl";
    for (setting, file) in [(Some(GRAPH), GRAPH), (None, cached)] {
        let sandbox = with_memory(setting);
        sandbox.write(file, line("Ada") + &line("Bob"));
        import(&sandbox);
        assert!(sandbox.cubby(["call", "read_graph"]).ok().contains("Ada"));
        assert_eq!(table(&sandbox, "memory")["read"], Value::Null);
        learn(&sandbox, "Cy");
        sandbox
            .cubby(["call", "delete_entities", r#"{"entityNames": ["Bob"]}"#])
            .ok();
        undo(&sandbox);
        assert_eq!(read(&sandbox, file), line("Ada") + &line("Cy"));
        assert_eq!(installed(&sandbox), [""; 0]);
    }
}

#[test]
fn what_the_file_has_gained_meanwhile_is_kept_too() {
    let sandbox = with_memory(Some(GRAPH));
    import(&sandbox);
    learn(&sandbox, "Ada");
    sandbox.write(GRAPH, line("Bob"));
    undo(&sandbox);
    assert_eq!(read(&sandbox, GRAPH), line("Ada") + &line("Bob"));
}

#[test]
fn a_graph_with_no_file_to_go_to_is_saved_in_the_home() {
    let sandbox = with_memory(None);
    import(&sandbox);
    learn(&sandbox, "Ada");
    let said = sandbox.cubby(["import", "--undo", "--yes"]).stderr;
    let file = said
        .lines()
        .find_map(|it| it.split_once("in its entry to "))
        .unwrap()
        .1;
    assert_eq!(read(&sandbox, file), line("Ada"));
}

#[test]
fn the_entry_stays_while_its_file_can_not_be_imported() {
    let sandbox = with_memory(Some(GRAPH));
    sandbox.write(GRAPH, line("Ada") + "half a li");
    assert!(
        sandbox
            .cubby(["import", "--yes"])
            .fails()
            .contains("line 2")
    );
    assert!(read(&sandbox, "user/.gemini/settings.json").contains("brain"));
    sandbox.write(GRAPH, line("Ada"));
    import(&sandbox);
    assert!(sandbox.cubby(["call", "read_graph"]).ok().contains("Ada"));
}
