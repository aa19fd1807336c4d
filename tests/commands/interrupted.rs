//! Commands with several steps, killed before each step that changes a name on the disk.

use super::versions::{component, served, settings};
use super::*;

/// Runs `line` in what `prepare` makes, and kills it as it is about to make its first change, then
/// in a new sandbox before its second, and so on. `check` gets what is left each time.
pub fn at_each_step(prepare: impl Fn() -> Sandbox, line: &[&str], check: impl Fn(&Sandbox)) {
    let mut kills = 0;
    // strace counts each system call apart.
    for calls in ["/^rename", "/^unlink"] {
        for step in 1.. {
            let sandbox = prepare();
            let inject = format!("inject={calls}:signal=KILL:when={step}");
            let strace = ["strace", "-o", "/dev/null", "-e", &inject];
            let run = Run::of(&mut sandbox.wrapped(&strace, line), "");
            check(&sandbox);
            if run.code.is_some() {
                run.ok();
                break;
            }
            kills += 1;
        }
    }
    assert!(kills >= 2, "{line:?} was killed {kills} times");
}

/// With version 1 installed, and version 2 at its source.
fn with_notes(table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("work/notes.wasm", component(1, &["get", "put", "cut"]));
    sandbox.cubby(["add", "notes.wasm"]).ok();
    sandbox.write("work/notes.wasm", component(2, &["get", "put", "cut"]));
    sandbox.config(settings(&sandbox) + table)
}

#[test]
fn remove_never_leaves_a_plugin_without_its_restrictions() {
    let prepare = || with_notes("approve = ['put']\ndisable = ['cut']\nnet = ['a.test']\n");
    at_each_step(prepare, &["remove", "notes", "--yes"], |sandbox| {
        sandbox.cubby(["call", "notes_put"]).fails();
        sandbox.cubby(["call", "notes_cut"]).fails();
        if settings(sandbox).contains("notes") {
            sandbox.cubby(["remove", "notes", "--yes"]).ok();
        }
        assert_eq!(
            (settings(sandbox), installed(sandbox)),
            (String::new(), vec![])
        );
    });
}

#[test]
fn update_leaves_one_version_served_and_can_be_run_again() {
    at_each_step(
        || with_notes(""),
        &["update", "--yes"],
        |sandbox| {
            // A server comes first, so that no command has mended anything.
            let number = sandbox.serve().ok("notes_get", serde_json::json!({}));
            assert!(number.contains(['1', '2']), "{number}");
            sandbox.cubby(["update", "--yes"]).ok();
            assert_eq!(
                (served(sandbox), installed(sandbox)),
                ("2".into(), vec!["notes.wasm".into()])
            );
            sandbox.cubby(["restore", "notes", "--yes"]).ok();
            assert_eq!(served(sandbox), "1");
        },
    );
}

#[test]
fn restore_loses_neither_version() {
    let prepare = || {
        let sandbox = with_notes("");
        sandbox.cubby(["update", "--yes"]).ok();
        sandbox
    };
    at_each_step(prepare, &["restore", "notes", "--yes"], |sandbox| {
        let first = served(sandbox);
        sandbox.cubby(["restore", "notes", "--yes"]).ok();
        assert!(["12", "21"].contains(&&*(first + &served(sandbox))));
    });
}

#[test]
fn a_stranger_never_runs_with_the_grants_of_the_plugin_that_it_replaces() {
    let prepare = || {
        let sandbox = with_notes("net = ['a.test']\n");
        sandbox.write("work/other/notes.wasm", component(3, &["get"]));
        sandbox
    };
    let add = ["add", "other/notes.wasm", "--yes"];
    at_each_step(prepare, &add, |sandbox| {
        let is_stranger = sandbox.cubby(["call", "notes_get"]).stdout.contains('3');
        assert!(!(is_stranger && settings(sandbox).contains("a.test")));
        sandbox.cubby(add).ok();
        assert_eq!(served(sandbox), "3");
    });
}

#[test]
fn a_converted_server_always_has_the_lock_of_the_version_that_is_served() {
    let prepare = || {
        let registry = packages::with_notes();
        registry.publish(2, serde_json::json!({}));
        registry.0
    };
    at_each_step(prepare, &["update", "--yes"], |sandbox| {
        let number = served(sandbox);
        let shown = sandbox.cubby(["inspect", "notes", "--json"]).json();
        assert_eq!(shown["version"], format!("{number}.0.0"));
        sandbox.cubby(["update", "--yes"]).ok();
        assert_eq!(served(sandbox), "2");
        sandbox.cubby(["restore", "notes", "--yes"]).ok();
        assert_eq!(served(sandbox), "1");
        assert_eq!(converter::Registry(sandbox.clone()).locks().len(), 1);
    });
}

#[test]
fn sync_and_remove_of_a_converted_server_can_be_run_again() {
    let without_file = || {
        let sandbox = packages::with_notes().0;
        fs::remove_file(sandbox.home().join("plugins/notes.wasm")).unwrap();
        sandbox
    };
    at_each_step(without_file, &["sync", "--yes"], |sandbox| {
        sandbox.cubby(["sync", "--yes"]).ok();
        assert_eq!(served(sandbox), "1");
    });
    let remove = ["remove", "notes"];
    at_each_step(
        || packages::with_notes().0,
        &remove,
        |sandbox| {
            if settings(sandbox).contains("notes") {
                sandbox.cubby(remove).ok();
            }
            assert!(converter::Registry(sandbox.clone()).locks().is_empty());
        },
    );
}

#[test]
fn a_change_to_a_project_leaves_its_file_accepted() {
    let prepare = || {
        let sandbox = Sandbox::new();
        sandbox.write("work/notes.wasm", component(1, &["get"]));
        sandbox.cubby(["project", "add", "notes.wasm"]).ok();
        sandbox
    };
    at_each_step(prepare, &["allow", "notes", "--net", "a.test"], |sandbox| {
        assert_eq!(served(sandbox), "1");
    });
}

#[test]
fn sync_never_serves_a_projects_earlier_plugin_under_a_strangers_table() {
    let prepare = || {
        let sandbox = Sandbox::new();
        sandbox.write("work/notes.wasm", component(1, &["get"]));
        sandbox.cubby(["project", "add", "notes.wasm"]).ok();
        sandbox.write("work/other.wasm", component(3, &["get"]));
        sandbox.write(
            "work/cubby.project.toml",
            "plugins.notes.source = 'other.wasm'",
        );
        sandbox
    };
    at_each_step(prepare, &["sync", "--yes"], |sandbox| {
        assert!(!sandbox.cubby(["call", "notes_get"]).stdout.contains('1'));
        sandbox.cubby(["sync", "--yes"]).ok();
        assert_eq!(served(sandbox), "3");
    });
}
