//! `import` and `--undo`, killed before each step that changes a name on the disk.

use super::*;
use crate::commands::interrupted::at_each_step;

fn servers() -> Value {
    let mut entry = notes(KEY);
    entry["disabledTools"] = json!(["cut"]);
    json!({"notes": entry})
}

fn with_entry() -> Sandbox {
    let sandbox = with_registry();
    write_servers(&sandbox, CURSOR, servers());
    sandbox
}

/// The tools are there by one way or the other, and the one that was denied never is.
fn nothing_is_lost(sandbox: &Sandbox) {
    let list = parsed(sandbox, CURSOR)["mcpServers"].take();
    if list["notes"] != servers()["notes"] {
        assert!(list["cubby"].is_object());
        sandbox.cubby(["call", "notes_get"]).ok();
    }
    sandbox.cubby(["call", "notes_cut"]).fails();
}

#[test]
fn import_loses_nothing_and_can_be_run_again() {
    at_each_step(with_entry, &["import", "--yes"], |sandbox| {
        nothing_is_lost(sandbox);
        import(sandbox);
        assert_eq!(installed(sandbox), ["notes.wasm"]);
        assert_eq!(names(&parsed(sandbox, CURSOR)["mcpServers"]), ["cubby"]);
        undo(sandbox);
        assert_eq!(
            parsed(sandbox, CURSOR)["mcpServers"]["notes"],
            servers()["notes"]
        );
        assert_eq!(installed(sandbox), [""; 0]);
    });
}

#[test]
fn undo_loses_nothing_and_can_be_run_again() {
    let prepare = || {
        let sandbox = with_entry();
        import(&sandbox);
        sandbox
    };
    at_each_step(prepare, &["import", "--undo", "--yes"], |sandbox| {
        nothing_is_lost(sandbox);
        undo(sandbox);
        assert_eq!(parsed(sandbox, CURSOR)["mcpServers"], servers());
        assert_eq!(installed(sandbox), [""; 0]);
    });
}
