//! Plugins for which `cubby.toml` names a key. `tests/services` has the real minisign.

use super::versions::{component, has_notes, served, settings};
use super::*;

/// Has a home of its own, and signs files in `user`'s working directory.
pub struct Author {
    home: Sandbox,
    pub key: String,
}

impl Author {
    pub fn new() -> Self {
        let home = Sandbox::cold();
        let key = home.cubby(["key", "create", "--no-password"]).ok();
        let key = key.trim().to_owned();
        Self { home, key }
    }

    /// Writes the file and its signature, and returns the latter.
    pub fn release(&self, user: &Sandbox, name: &str, number: u32) -> String {
        let file = user.write(format!("work/{name}.wasm"), component(number, &["get"]));
        self.home
            .cubby(["key", "sign", file.to_str().unwrap()])
            .ok();
        fs::read_to_string(file.with_extension("wasm.minisig")).unwrap()
    }
}

fn with_signed_notes() -> (Sandbox, Author) {
    let (sandbox, author) = (Sandbox::new(), Author::new());
    author.release(&sandbox, "notes", 1);
    sandbox
        .cubby(["add", "notes.wasm", "--key", &author.key])
        .ok();
    (sandbox, author)
}

#[track_caller]
fn assert_not_served(sandbox: &Sandbox, why: &str) {
    let list = sandbox.cubby(["list", "--json"]).json();
    let reason = list["failures"][0]["reason"].as_str().unwrap_or_default();
    assert!(
        reason.contains(why) && list["plugins"][0].is_null(),
        "{list}"
    );
}

#[test]
fn add_update_and_sync_refuse_all_but_this_plugin_signed_by_a_named_key() {
    let (sandbox, author) = with_signed_notes();
    let before = settings(&sandbox);
    let teammate = Sandbox::new().config(format!(
        "[plugins.notes]\nsource = {:?}\nkeys = [{:?}]\n",
        sandbox.work().join("notes.wasm"),
        author.key
    ));
    let forgeries = [
        (Some(author.release(&sandbox, "notes", 1)), "was changed"),
        (Some(author.release(&sandbox, "shell", 2)), "another plugin"),
        (
            Some(Author::new().release(&sandbox, "notes", 2)),
            "not named",
        ),
        (Some("<html>".to_owned()), "minisign's format"),
        (None, "not signed"),
    ];
    let beside = sandbox.work().join("notes.wasm.minisig");
    for (signature, why) in forgeries {
        match signature {
            Some(signature) => fs::write(&beside, signature).unwrap(),
            None => fs::remove_file(&beside).unwrap(),
        }
        for run in [
            sandbox.cubby(["add", "notes.wasm", "--yes"]),
            sandbox.cubby(["update", "--yes"]),
            teammate.cubby(["sync", "--yes"]),
        ] {
            let error = run.fails();
            assert!(error.contains(why), "{why}: {error}");
        }
    }
    assert_eq!((served(&sandbox), settings(&sandbox)), ("1".into(), before));
    assert!(installed(&teammate).is_empty());

    author.release(&sandbox, "notes", 2);
    sandbox.cubby(["update", "--yes"]).ok();
    teammate.cubby(["sync", "--yes"]).ok();
    assert_eq!([served(&sandbox), served(&teammate)], ["2", "2"]);
}

#[test]
fn a_file_that_is_dropped_in_is_not_served_even_with_no_digest() {
    let (sandbox, author) = with_signed_notes();
    sandbox.config(settings(&sandbox).replace("digest =", "# digest ="));
    assert_eq!(served(&sandbox), "1");
    sandbox.write("home/plugins/notes.wasm", component(2, &["get"]));
    assert_not_served(&sandbox, "was changed");
    sandbox.config(format!("plugins.notes.keys = [{:?}]", author.key));
    assert_not_served(&sandbox, "not signed");
}

#[test]
fn what_a_withdrawn_key_signed_is_neither_served_nor_restored() {
    let (sandbox, author) = with_signed_notes();
    let successor = Author::new();
    author.release(&sandbox, "notes", 2);
    sandbox.cubby(["update", "--yes"]).ok();
    successor.release(&sandbox, "notes", 2);
    let asked = sandbox.cubby(["add", "notes.wasm", "--key", &successor.key]);
    assert!(asked.fails().contains("instead?"));

    let mut client = sandbox.serve();
    assert!(has_notes(&mut client));
    sandbox.config(settings(&sandbox).replace(&author.key, &successor.key));
    assert!(!has_notes(&mut client));
    assert_not_served(&sandbox, "not named");
    sandbox.cubby(["sync", "--yes"]).ok();
    assert_eq!(served(&sandbox), "2");
    let refused = sandbox.cubby(["restore", "notes", "--yes"]).fails();
    assert!(refused.contains("not named"), "{refused}");
}

#[test]
fn a_key_has_a_password_is_private_and_is_never_overwritten() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::cold();
    let key = |action: &[&str], input| Run::of(sandbox.command(["key"]).args(action), input);
    assert!(key(&["show"], "").fails().contains("cubby key create"));
    assert!(key(&["create"], "").fails().contains("--no-password"));
    let public = key(&["create"], "hunter2\r\n").ok();
    assert!(key(&["create"], "other").fails().contains("already"));
    assert_eq!(key(&["show"], "").ok(), public);
    let file = sandbox.home().join("data/keys/minisign.key");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o77, 0);

    sandbox.write("work/a.wasm", "");
    assert!(
        key(&["sign", "a.wasm"], "hunter3")
            .fails()
            .contains("Wrong password")
    );
    key(&["sign", "a.wasm"], "hunter2").ok();
}
