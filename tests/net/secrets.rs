//! `cubby secret`.

use std::thread;

use cubby_config::{Home, Secrets};
use serde_json::json;

use super::*;

fn stored(sandbox: &Sandbox, name: &str) -> Option<String> {
    let secrets = Secrets::of(&Home::at(&sandbox.home()));
    secrets.get(&name.parse().unwrap()).unwrap()
}

#[test]
fn secrets_are_listed_by_name_and_use_but_never_by_value() {
    let env = "[plugins.notes]\nenv = { A = '${secret:github}', B = '${secret:unset}' }";
    let sandbox = Sandbox::new().config(env);
    for name in ["GitHub", "spare"] {
        assert!(
            !set_secret(&sandbox, name, "hunter2")
                .ok()
                .contains("hunter2")
        );
    }
    assert_eq!(
        sandbox.cubby(["secret", "list"]).ok(),
        "NAME    STATE    USED BY\n\
         github  set      notes\n\
         spare   set\n\
         unset   missing  notes\n"
    );
    sandbox.cubby(["secret", "remove", "spare"]).ok();
    assert_has(
        &sandbox.cubby(["secret", "remove", "spare"]).fails(),
        "no secret spare",
    );
    assert_eq!(
        sandbox.cubby(["secret", "list", "--json"]).json(),
        json!([
            {"name": "github", "set": true, "plugins": ["notes"]},
            {"name": "unset", "set": false, "plugins": ["notes"]},
        ])
    );
}

#[test]
fn the_secret_of_the_store_is_listed_as_used() {
    let sandbox = Sandbox::new().config("store.url = '${secret:database}'");
    assert_eq!(
        sandbox.cubby(["secret", "list", "--json"]).json(),
        json!([{"name": "database", "set": false, "plugins": ["store.url"]}])
    );
}

#[test]
fn a_value_as_editors_save_it_is_the_same_value() {
    let sandbox = Sandbox::new();
    for input in ["a b", "a b\n", "\u{feff}a b\r\n\r\n"] {
        set_secret(&sandbox, "key", input).ok();
        assert_eq!(stored(&sandbox, "key").unwrap(), "a b");
    }
}

#[test]
fn bad_input_leaves_the_old_value() {
    let sandbox = Sandbox::new();
    set_secret(&sandbox, "key", "old").ok();
    assert_has(&set_secret(&sandbox, "key", "\n").fails(), "empty");
    assert_has(
        &set_secret(&sandbox, "key", &"x".repeat(65 << 10)).fails(),
        "64 KiB",
    );
    assert_has(
        &set_secret(&sandbox, "../key", "new").fails(),
        "letters, digits",
    );
    assert_eq!(stored(&sandbox, "key").unwrap(), "old");
}

#[test]
fn secrets_set_at_once_are_all_kept() {
    let sandbox = &Sandbox::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    thread::scope(|scope| {
        for name in names {
            scope.spawn(move || set_secret(sandbox, name, name).ok());
        }
    });
    for name in names {
        assert_eq!(stored(sandbox, name).unwrap(), name);
    }
}

#[cfg(unix)]
#[test]
fn secrets_are_for_their_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    set_secret(&sandbox, "key", "hunter2").ok();
    let mode = |path| {
        sandbox
            .home()
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!(
        (mode("data/secrets"), mode("data/secrets/key.json")),
        (0o700, 0o600)
    );
}
