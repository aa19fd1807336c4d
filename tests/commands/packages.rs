//! `add`, `update`, `restore`, `sync` and `remove`, for servers that are converted.

use insta::assert_snapshot;
use serde_json::json;

use super::converter::Registry;
use super::versions::{component, served, settings};
use super::*;

pub fn with_notes() -> Registry {
    let registry = Registry::new();
    registry.cubby("add npm:notes-mcp").ok();
    registry
}

#[test]
fn a_package_is_named_recorded_and_shown_with_its_own_version() {
    let registry = Registry::new();
    let lines = [
        "add npm:notes-mcp@1.0.0 -- --mode 'a b'",
        "list",
        "inspect notes",
    ];
    assert_snapshot!(session(&registry.0, &lines) + &config(&registry.0));
    let job = registry.job("build");
    assert_eq!(
        [&job["package"], &job["version"], &job["args"]],
        [
            &json!("notes-mcp"),
            &json!("1.0.0"),
            &json!(["--mode", "a b"])
        ]
    );
    assert!(!std::path::Path::new(job["work"].as_str().unwrap()).exists());
}

#[test]
fn a_folder_is_converted_again_at_each_update() {
    let registry = Registry::new();
    registry.0.write("work/notes-server/package.json", "{}");
    registry.cubby("add ./notes-server").ok();
    let folder = registry.0.work().join("notes-server");
    assert_eq!(registry.job("install")["folder"], json!(folder));
    registry.write("1.wasm", component(7, &["get"]));
    registry.cubby("update --yes").ok();
    assert_eq!(served(&registry.0), "7");
    registry.cubby("restore notes --yes").ok();
    assert_eq!(served(&registry.0), "1");
}

#[test]
fn the_converter_gets_the_registrys_settings_and_no_secret() {
    let registry = Registry::new();
    let line = "add npm:notes-mcp --secret KEY=key@a.test --env MODE=x --env 'SEEN=${secret:key}'";
    Run::of(&mut registry.command("secret set key"), "hunter2").ok();
    let mut add = registry.command(line);
    add.env("npm_config_registry", "https://npm.test");
    Run::of(add.env("GITHUB_TOKEN", "hunter2"), "").ok();
    let environment = registry.read("environment");
    assert!(environment.contains("npm_config_registry=https://npm.test"));
    assert!(!(environment + &registry.read("build.job")).contains("hunter2"));
    let env = &registry.job("build")["env"];
    assert_eq!(
        (&env["MODE"], env.get("SEEN")),
        (&json!("x"), Some(&json!(null)))
    );
    assert_eq!(env["KEY"].as_str().unwrap().len(), 40);
}

#[test]
fn each_failure_names_its_cause_and_installs_nothing() {
    let registry = Registry::new();
    let add = || session(&registry.0, &["add npm:notes-mcp"]);
    let mut screens = session(
        &registry.0,
        &[
            "add npm:owner/repository",
            "add time npm:a -- x",
            "add time --bin a",
        ],
    );
    registry.write("1.wasm", "not a component");
    screens += &add();
    registry.write(
        "1.install",
        r#"{"refused": "It needs a browser.\u001b[2J"}"#,
    );
    screens += &add();
    fs::remove_file(registry.0.root().join("bin/1.install")).unwrap();
    assert!(add().contains("the converter failed (exit status: 1)"));
    registry.write("node-version", "v18.20.0\n");
    screens += &add();
    for package in ["npm:a", "pypi:a"] {
        let mut command = registry.command(&format!("add {package}"));
        screens += &Run::of(command.env("PATH", "/nowhere"), "").fails();
    }
    assert_snapshot!(screens);
    assert!(installed(&registry.0).is_empty() && registry.locks().is_empty());
    assert!(!registry.0.home().join("cubby.toml").exists());
}

#[test]
fn update_builds_only_when_the_packages_have_changed_and_restore_needs_no_converter() {
    let registry = with_notes();
    let (first_table, first_locks) = (settings(&registry.0), registry.locks());
    registry.write("1.build", "a build would fail");
    let unchanged = session(&registry.0, &["update"]);
    registry.publish(2, json!({}));
    assert_snapshot!(unchanged + &session(&registry.0, &["update --yes"]));
    assert_eq!(
        (served(&registry.0), registry.locks().len()),
        ("2".into(), 1)
    );

    let mut restore = registry.command("restore notes --yes");
    Run::of(restore.env("PATH", "/nowhere"), "").ok();
    assert_eq!(served(&registry.0), "1");
    assert_eq!(
        (settings(&registry.0), registry.locks()),
        (first_table, first_locks)
    );
}

#[test]
fn update_refuses_a_lower_version() {
    let registry = with_notes();
    registry.publish(0, json!({}));
    assert!(
        registry
            .cubby("update --yes")
            .fails()
            .contains("older version")
    );
    registry
        .cubby("update notes --from npm:notes-mcp@0.0.0 --yes")
        .ok();
    assert_eq!(served(&registry.0), "0");
}

#[test]
fn update_rebuilds_what_another_converter_built() {
    let registry = with_notes();
    let home = cubby_config::Home::at(&registry.0.home());
    // The file ends with a note on how it was made.
    let mut file = fs::read(home.plugins.join("notes.wasm")).unwrap();
    *file.last_mut().unwrap() = b'z';
    let lock = cubby_model::Digest::of(&fs::read(&registry.locks()[0]).unwrap());
    cubby_sharing::pin::substitute(&home, &lock, &cubby_model::Digest::of(&file)).unwrap();
    registry.0.write("home/plugins/notes.wasm", file);
    assert_eq!(served(&registry.0), "1");
    assert!(
        registry
            .cubby("update --yes")
            .ok()
            .contains("Updated notes 1.0.0")
    );
    assert!(registry.cubby("update").ok().contains("up to date"));
}

#[test]
fn update_rebuilds_for_new_variables() {
    let registry = with_notes();
    let allowed = registry.cubby("allow notes --env MODE=x");
    assert!(allowed.stderr.contains("cubby update notes"), "{allowed:?}");
    registry.cubby("update --yes").ok();
    assert_eq!(registry.job("build")["env"], json!({"MODE": "x"}));
    assert!(registry.cubby("update").ok().contains("up to date"));
}

#[test]
fn a_teammate_gets_the_locked_packages_and_changes_no_shared_file() {
    let (first, second) = (with_notes(), Registry::new());
    second.publish(2, json!({}));
    second.write("1.wasm", component(11, &["get"]));
    second.0.config(settings(&first.0));
    assert!(
        second
            .cubby("sync --yes")
            .fails()
            .contains("copy the folder `locks`")
    );

    let lock = &first.locks()[0];
    let copy = lock.strip_prefix(first.0.root()).unwrap();
    let text = fs::read_to_string(lock).unwrap();
    second
        .0
        .write(copy, text.replace(r#""release": 1"#, r#""release": 2"#));
    assert!(
        second
            .cubby("sync --yes")
            .fails()
            .contains("not the lock that cubby.toml records")
    );

    second.0.write(copy, &text);
    second
        .0
        .config(settings(&first.0).replace("npm:notes-mcp", "npm:trusted"));
    assert!(
        second
            .cubby("sync --yes")
            .fails()
            .contains("for another package")
    );

    second.0.config(settings(&first.0));
    second.cubby("sync --yes").ok();
    assert_eq!(served(&second.0), "11");
    assert_eq!(settings(&second.0), settings(&first.0));
    assert_eq!(fs::read_to_string(&second.locks()[0]).unwrap(), text);
    assert!(second.cubby("sync").ok().contains("nothing to install"));
}

#[test]
fn a_file_that_this_machine_did_not_build_is_not_served() {
    let registry = with_notes();
    registry
        .0
        .write("home/plugins/notes.wasm", component(666, &["get"]));
    registry.cubby("call notes_get").fails();
}

#[test]
fn a_stranger_inherits_no_arguments_and_remove_leaves_the_other_locks() {
    let registry = Registry::new();
    registry.cubby("add npm:notes-mcp --as notes-too").ok();
    let other = (settings(&registry.0), registry.locks());
    registry.cubby("add npm:notes-mcp -- --token x").ok();
    registry
        .0
        .config(settings(&registry.0) + "reads = ['get']\n");
    registry.cubby("add npm:notes-mcp --yes").ok();
    assert_eq!(registry.job("build")["args"], json!(["--token", "x"]));
    registry.cubby("add npm:notes --yes").ok();
    let table = settings(&registry.0);
    assert!(
        !table.contains("args") && !table.contains("reads"),
        "{table}"
    );
    registry.cubby("remove notes").ok();
    assert_eq!((settings(&registry.0), registry.locks()), other);
}

#[test]
fn a_project_carries_the_lock_of_its_server_to_a_clone() {
    let (author, clone) = (Registry::new(), Registry::new());
    author.cubby("project add npm:notes-mcp").ok();
    let locks = cubby_platform::disk::list_if_present(&author.0.work().join("cubby.locks"));
    for file in locks
        .unwrap()
        .into_iter()
        .chain([author.0.work().join("cubby.project.toml")])
    {
        let path = file.strip_prefix(author.0.root()).unwrap();
        clone.0.write(path, fs::read(&file).unwrap());
    }
    clone.publish(2, json!({}));
    clone.cubby("sync --yes").ok();
    assert_eq!(served(&clone.0), "1");
    clone.cubby("project update --yes").ok();
    assert_eq!(served(&clone.0), "2");
    assert!(clone.locks().is_empty() && installed(&clone.0).is_empty());
}
