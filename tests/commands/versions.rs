//! Recorded digests, `sync`, `update` and `restore`.

use std::process::Stdio;

use cubby_model::Digest;
use insta::assert_snapshot;
use serde_json::json;

use super::*;

/// A plain component whose functions each return `number`.
pub fn component(number: u32, functions: &[&str]) -> Vec<u8> {
    let export = |name: &&str| {
        format!(r#"(func (export "{name}") (result u32) (canon lift (core func $i "f")))"#)
    };
    let exports: String = functions.iter().map(export).collect();
    wat::parse_str(format!(
        r#"(component
            (core module $m (func (export "f") (result i32) i32.const {number}))
            (core instance $i (instantiate $m))
            {exports})"#
    ))
    .unwrap()
}

/// The number of the version that serves `notes_get`.
#[track_caller]
pub fn served(sandbox: &Sandbox) -> String {
    let result = sandbox.cubby(["call", "notes_get"]).ok();
    result.replace(|c: char| !c.is_ascii_digit(), "")
}

fn with_notes(functions: &[&str], table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("work/notes.wasm", component(1, functions));
    sandbox.cubby(["add", "notes.wasm"]).ok();
    sandbox.config(settings(&sandbox) + table)
}

pub fn settings(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.home().join("cubby.toml")).unwrap()
}

pub fn has_notes(client: &mut Client) -> bool {
    client.tool_names().iter().any(|name| name == "notes_get")
}

/// `echo`, as the version 0.0.0 and with a description that would clear a terminal.
fn older_echo() -> Vec<u8> {
    // After `@`, a version is that of an interface.
    let version = format!("(?-u)([^@]){}", regex::escape(env!("CARGO_PKG_VERSION")));
    let mut bytes = fs::read(plugin("echo")).unwrap();
    for (old, new) in [(&*version, "${1}0.0.0"), ("unchanged.", "\x1b[2J\nYes!\r")] {
        let old = regex::bytes::Regex::new(old).unwrap();
        bytes = old.replace(&bytes, new.as_bytes()).into_owned();
    }
    bytes
}

#[test]
fn a_file_that_no_longer_matches_is_not_compiled_or_served_until_sync() {
    let sandbox = with_notes(&["get"], "");
    let mut client = sandbox.serve();
    assert!(has_notes(&mut client));
    let stranger = component(666, &["get"]);
    sandbox.write("home/plugins/notes.wasm", &stranger);
    eventually("it to go", || (!has_notes(&mut client)).then_some(()));

    assert_snapshot!(session(&sandbox, &["list", "sync", "sync --yes"]));
    eventually("it to be back", || has_notes(&mut client).then_some(()));
    let kept = fs::read(sandbox.home().join("data/replaced/notes.wasm"));
    assert_eq!(kept.unwrap(), stranger);
    assert_eq!(served(&sandbox), "1");
    let digest = Digest::of(&stranger).hex().to_owned();
    for code in fs::read_dir(sandbox.home().join("cache/code")).unwrap() {
        assert!(!code.unwrap().path().to_str().unwrap().contains(&digest));
    }
}

#[test]
fn a_file_that_does_not_match_gets_the_grants_only_once_the_digest_is_deleted() {
    let sandbox = with_notes(&["get"], "read = ['/']\n");
    sandbox.write("home/plugins/notes.wasm", component(2, &["get"]));
    let asked = sandbox.cubby(["add", "../home/plugins/notes.wasm"]).fails();
    assert!(asked.contains("drop its grants"), "{asked}");
    sandbox.config(settings(&sandbox).replace("digest =", "# digest ="));
    assert_eq!(served(&sandbox), "2");
}

#[test]
fn a_connected_client_is_served_all_through_an_update() {
    let sandbox = with_notes(&["get"], "");
    let mut client = sandbox.serve();
    for number in 2..6 {
        sandbox.write("work/notes.wasm", component(number, &["get"]));
        let mut add = Process::spawn(sandbox.command(["add", "notes.wasm"]).stdout(Stdio::null()));
        while add.child.try_wait().unwrap().is_none() {
            client.ok("notes_get", json!({}));
        }
        let number = number.to_string();
        eventually("the new version", || {
            client.ok("notes_get", json!({})).find(&number)
        });
    }
}

#[test]
fn sync_shows_the_grants_before_anything_runs_and_goes_on_after_a_failure() {
    let sandbox = Sandbox::cold();
    let notes = component(1, &["get"]);
    let digest = Digest::of(&notes).hex().to_owned();
    sandbox.write("home/vendor/notes.wasm", notes);
    sandbox.write("home/vendor/moved.wasm", component(2, &["get"]));
    let table = format!(
        "[plugins.moved]\nsource = 'vendor/moved.wasm'\ndigest = '{digest}'\n\
         [plugins.notes]\nsource = 'vendor/notes.wasm'\ndigest = 'sha256:{digest}'\n\
         write = ['${{workspace}}']\nenv = {{ A = 'hunter2 ${{env:CLOUD_KEY}}' }}\n\
         credentials = [{{ net = 'a.example', basic = true, value = '${{secret:login}}' }}]\n\
         [plugins.stray]\nread = ['/']\n"
    );
    sandbox.config(&table);
    let refused = session(&sandbox, &["sync"]);
    assert!(installed(&sandbox).is_empty() && !sandbox.home().join("cache/code").exists());

    let synced = session(&sandbox, &["sync --yes"]);
    let shown = refused
        .lines()
        .skip(1)
        .take_while(|it| !it.starts_with('!'));
    assert!(synced.contains(&shown.collect::<Vec<_>>().join("\n")));
    assert_snapshot!(synced);
    assert_eq!(installed(&sandbox), ["notes.wasm"]);
    assert_eq!(settings(&sandbox), table);
}

#[test]
fn sync_shows_what_the_settings_outside_the_grants_hand_on() {
    let sandbox = Sandbox::cold().config(
        "store.url = 'postgres://first:hunter2@127.0.0.1:1/${secret:login}'\n\
         approvals.webhook = 'http://127.0.0.1:1/${env:CLOUD_KEY}'\n\
         accounts = { client_id = '${env:CLIENT}', client_secret = '${secret:sign-in}' }\n\
         [plugins.time]\nsource = 'time'\ntcp_ca = '/theirs.pem'\n",
    );
    let shown = session(&sandbox, &["sync"]);
    for part in [
        "${secret:login}",
        "${env:CLOUD_KEY}",
        "${env:CLIENT}",
        "${secret:sign-in}",
        "/theirs.pem",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_trusted_authority_goes_with_the_other_grants() {
    for command in ["revoke notes", "add other.wasm --as notes --yes"] {
        let sandbox = with_notes(&["get"], "tcp_ca = '/ours.pem'\n");
        sandbox.write("work/other.wasm", component(2, &["get"]));
        sandbox.cubby(command.split(' ')).ok();
        assert!(!settings(&sandbox).contains("tcp_ca"), "{command}");
    }
}

#[test]
fn a_bundled_plugin_of_another_build_is_served_synced_and_updated() {
    let earlier = component(1, &["get"]);
    let digest = Digest::of(&earlier).hex().to_owned();
    let table = format!("[plugins.notes]\nsource = 'time'\ndigest = '{digest}'\n");
    let now = ["call", "notes_get_current_time", r#"{"timezone": "UTC"}"#];

    let upgraded = Sandbox::new().config(&table);
    upgraded.write("home/plugins/notes.wasm", earlier);
    assert_eq!(served(&upgraded), "1");
    upgraded.cubby(["update", "--yes"]).ok();
    upgraded.cubby(now).ok();

    let teammate = Sandbox::new().config(&table);
    teammate.cubby(["sync", "--yes"]).ok();
    teammate.cubby(now).ok();
    assert!(teammate.cubby(["update"]).ok().contains("up to date"));
    assert_eq!(settings(&teammate), table);
}

#[test]
fn an_update_shows_what_changed_asks_and_grants_nothing() {
    let sandbox = Sandbox::new();
    download(&sandbox, "echo", "notes.wasm");
    sandbox.cubby(["add", "notes.wasm", "--read", "."]).ok();
    let before = config(&sandbox);
    download(&sandbox, "needy", "notes.wasm");
    assert!(typed(&sandbox, "update", &["n"]).ok().contains("stays"));
    sandbox
        .cubby(["call", "notes_echo", r#"{"text": ""}"#])
        .ok();

    assert_snapshot!(session(&sandbox, &["update --yes", "update notes"]));
    assert_eq!(config(&sandbox), before);
    sandbox.cubby(["call", "notes_count"]).ok();
}

#[test]
fn an_older_version_is_taken_only_by_name_and_its_text_stays_text() {
    let sandbox = Sandbox::new();
    download(&sandbox, "echo", "notes.wasm");
    sandbox.cubby(["add", "notes.wasm"]).ok();
    sandbox.write("work/notes.wasm", older_echo());
    let lines = ["update --yes", "update notes --from notes.wasm --yes"];
    assert_snapshot!(session(&sandbox, &lines));
}

#[test]
fn a_tool_that_now_says_it_only_reads_still_needs_approval() {
    let sandbox = with_notes(&["echo"], "approve = 'writes' # Mine.\n");
    download(&sandbox, "echo", "notes.wasm");
    sandbox.cubby(["update", "--yes"]).ok();
    let tool = &sandbox.cubby(["inspect", "notes", "--json"]).json()["tools"][0];
    assert_eq!(tool["effect"], "reads");
    assert_eq!(tool["needs_approval"], true);
    assert!(settings(&sandbox).contains(r#"approve = ["writes", "echo"] # Mine."#));
}

#[test]
fn adding_a_newer_file_again_grants_nothing_and_steps_around_no_restriction() {
    let sandbox = with_notes(&["get", "purge"], "disable = ['purge']\n");
    download(&sandbox, "needy", "notes.wasm");
    let added = sandbox.cubby(["add", "notes.wasm", "--yes"]).ok();
    assert!(added.contains("adds to `disable`"), "{added}");
    let refused = sandbox.cubby(["call", "notes_count"]).fails();
    assert!(refused.contains("`disable`"), "{refused}");
    let report = sandbox.cubby(["inspect", "notes", "--json"]).json();
    assert_eq!(report["grants"], json!([]));
}

#[test]
fn an_update_that_kept_nothing_offers_no_way_back() {
    let sandbox = with_notes(&["get"], "");
    fs::remove_file(sandbox.home().join("plugins/notes.wasm")).unwrap();
    let updated = sandbox.cubby(["update", "notes", "--yes"]).ok();
    assert!(updated.ends_with("Updated notes.\n"), "{updated}");
}

#[test]
fn restore_needs_no_source_and_brings_back_the_restrictions_of_that_version() {
    let sandbox = with_notes(&["get", "purge", "find"], "disable = [\"purge\"]\n");
    let first = settings(&sandbox);
    sandbox.write("work/new.wasm", component(2, &["get", "wipe"]));
    let updated = session(&sandbox, &["update notes --from new.wasm --yes"]);
    let second = settings(&sandbox);
    assert!(
        sandbox
            .cubby(["call", "notes_wipe"])
            .fails()
            .contains("`disable`")
    );
    for source in ["notes.wasm", "new.wasm"] {
        fs::remove_file(sandbox.work().join(source)).unwrap();
    }

    assert_snapshot!(updated + &session(&sandbox, &["restore notes --yes"]));
    assert_eq!((served(&sandbox), settings(&sandbox)), ("1".into(), first));
    sandbox.cubby(["restore", "notes", "--yes"]).ok();
    assert_eq!((served(&sandbox), settings(&sandbox)), ("2".into(), second));
}

#[test]
fn a_kept_version_that_is_damaged_or_a_strangers_is_not_restored() {
    let sandbox = with_notes(&["get"], "");
    let restore = || sandbox.cubby(["restore", "notes", "--yes"]).fails();
    assert!(restore().contains("no earlier version"));
    for number in [2, 3] {
        sandbox.write("work/notes.wasm", component(number, &["get"]));
        sandbox.cubby(["add", "notes.wasm"]).ok();
    }
    let folder = sandbox.home().join("data/previous/notes");
    let kept: Vec<_> = fs::read_dir(&folder).unwrap().flatten().collect();
    assert_eq!(kept.len(), 1);
    let damaged = [fs::read(kept[0].path()).unwrap(), b"\0\x02\x01v".into()];
    fs::write(kept[0].path(), damaged.concat()).unwrap();
    assert!(restore().contains("damaged"));
    assert_eq!(served(&sandbox), "3");

    sandbox.write("work/other/notes.wasm", component(4, &["get"]));
    sandbox.cubby(["add", "other/notes.wasm", "--yes"]).ok();
    assert!(restore().contains("no earlier version") && !folder.exists());
}
