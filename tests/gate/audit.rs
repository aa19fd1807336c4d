use std::fs::{self, File};

use super::*;

fn outcomes(sandbox: &Sandbox, args: &[&str]) -> Value {
    records(sandbox, args)
        .iter()
        .map(|record| record["outcome"].clone())
        .collect()
}

/// Makes calls that end in four ways.
fn with_history() -> Sandbox {
    let sandbox = puppet("").install("echo");
    let mut client = sandbox.serve();
    client.ok("echo_echo", json!({"text": "a"}));
    client.ok("puppet_act", json!({"write": sandbox.work().join("a.txt")}));
    client.fails("puppet_act", json!({"fail": "no"}));
    client.fails("puppet_act", json!({"count": 1}));
    client.fails(
        "puppet_look",
        json!({"say": "one\n\u{1b}[2Jtwo", "panic": "the end"}),
    );
    client.close();
    sandbox
}

#[test]
fn a_record_says_what_a_call_did_and_keeps_no_values() {
    let sandbox = puppet("write = ['${workspace}']");
    let (written, hidden) = (
        sandbox.work().join("a.txt"),
        sandbox.write("user/b.txt", ""),
    );
    let script = json!({"write": written, "read": hidden, "note": "a private word"});
    sandbox
        .cubby(["call", "puppet_act", &script.to_string()])
        .ok();
    let file = sandbox.home().join("data/audit/calls-000001.jsonl");
    let mut record: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let mut take = |key| record.as_object_mut().unwrap().remove(key).unwrap();
    take("time")
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>()
        .unwrap();
    assert!(take("micros").is_u64() && take("id").is_string());
    let digest = ring::digest::digest(&ring::digest::SHA256, &fs::read(plugin("puppet")).unwrap());
    assert!(
        take("digest")
            .as_str()
            .unwrap()
            .ends_with(&hex::encode(digest))
    );
    assert_eq!(
        record,
        json!({
            "format": 1, "caller": "local", "plugin": "puppet", "method": "tool", "name": "puppet_act",
            "outcome": "ok", "files": [written], "refusals": [format!("read {}", hidden.display())],
            "allow": [format!("cubby allow puppet --read '{}'", hidden.display())],
        })
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077,
        0
    );
}

#[test]
fn values_are_kept_when_asked_for_and_nothing_when_the_log_is_off() {
    let sandbox = Sandbox::new()
        .install("echo")
        .config("audit.enabled = false");
    let call = || {
        sandbox
            .cubby(["call", "echo_echo", "{\r\n\"text\": \"hi\"\n}"])
            .ok()
    };
    call();
    assert!(!sandbox.home().join("data/audit").exists());
    sandbox.config("audit.values = true");
    call();
    let record = &records(&sandbox, &[])[0];
    assert_eq!(
        (&record["arguments"], &record["result"]["text"]),
        (&json!({"text": "hi"}), &json!(["hi"]))
    );
}

#[test]
fn values_include_the_text_of_a_block_that_the_plugin_wrote_itself() {
    let sandbox = puppet("").config("audit.values = true");
    let script = json!({"block": {"type": "text", "text": "raw"}});
    sandbox
        .cubby(["call", "puppet_act", &script.to_string()])
        .ok();
    assert_eq!(records(&sandbox, &[])[0]["result"]["text"][1], "raw");
}

#[test]
fn a_cancelled_call_is_recorded() {
    let sandbox = puppet("");
    let mut client = sandbox.serve();
    let call = occupy(&mut client, "puppet_act");
    cancel(&client, call);
    assert_eq!(
        eventually("the record", || records(&sandbox, &[]).pop())["outcome"],
        "cancelled"
    );
}

#[test]
fn the_log_is_filtered() {
    let sandbox = with_history();
    let last_id = records(&sandbox, &["-n", "1"])[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let all = json!(["ok", "ok", "error", "invalid", "crashed"]);
    for (args, expected) in [
        (&["--since", "1h", "--caller", "local"][..], all),
        (&["--since", "2999-01-01T00:00:00Z"], json!([])),
        (&["--caller", "ci"], json!([])),
        (&["Echo"], json!(["ok"])),
        (
            &["--tool", "puppet_act", "--errors"],
            json!(["error", "invalid"]),
        ),
        (&["--refused"], json!(["ok"])),
        (&["--request", &last_id], json!(["crashed"])),
        (&["--request", &last_id.to_uppercase()], json!(["crashed"])),
        (&["--errors", "-n", "2"], json!(["invalid", "crashed"])),
    ] {
        assert_eq!(outcomes(&sandbox, args), expected, "{args:?}");
    }
}

#[test]
fn the_log_says_when_it_has_earlier_records() {
    let sandbox = with_history();
    let note = |last| sandbox.cubby(["log", "-n", last]).stderr;
    assert_eq!(note("4"), "The last 4 records. --all shows them all.\n");
    assert_eq!(note("5"), "");
}

#[test]
fn the_summary_counts_by_tool() {
    let summary = with_history().cubby(["log", "--summary", "--json"]).json();
    let rows = summary.as_array().unwrap().iter();
    let counts = rows.map(|row| {
        json!([
            row["tool"],
            row["calls"],
            row["errors"],
            row["max_micros"].is_u64()
        ])
    });
    assert_eq!(
        counts.collect::<Value>(),
        json!([
            ["echo_echo", 1, 0, true],
            ["puppet_act", 3, 2, true],
            ["puppet_look", 1, 1, true]
        ])
    );
}

#[test]
fn what_a_plugin_said_is_shown_and_can_not_steer_the_terminal() {
    let log = with_history().cubby(["log", "puppet", "--output"]).ok();
    let said = "\n    warning: one\n    warning: \\u{1b}[2Jtwo\n    printed: one\n    printed: \\u{1b}[2Jtwo\n";
    assert!(
        log.contains(said) && log.contains("failure: ") && log.contains("the end"),
        "{log}"
    );
}

#[test]
fn a_follower_sees_every_call_of_several_processes_through_rotation() {
    let sandbox = Sandbox::new()
        .install("echo")
        .config("[audit]\nfile_size = '4KiB'\nfiles = 100");
    let seen = sandbox.root().join("seen");
    let mut follow = sandbox.command(["log", "--follow", "--all", "--json"]);
    let _follower = Process::spawn(follow.stdout(File::create(&seen).unwrap()));
    let mut clients = [(); 3].map(|()| sandbox.serve());
    for _ in 0..30 {
        let calls = clients
            .each_mut()
            .map(|client| client.start_call("echo_echo", json!({"text": ""})));
        clients
            .iter_mut()
            .zip(calls)
            .for_each(|(client, id)| drop(client.response(id)));
    }
    eventually("90 records", || {
        (fs::read_to_string(&seen).unwrap().lines().count() == 90).then_some(())
    });
    assert!(
        fs::read_dir(sandbox.home().join("data/audit"))
            .unwrap()
            .count()
            > 2
    );
}

#[test]
fn a_log_that_can_not_be_written_stops_no_call_and_is_reported_once() {
    let sandbox = Sandbox::new().install("echo");
    sandbox.write("home/data/audit", "a file, where the folder belongs");
    let mut client = sandbox.serve();
    for _ in 0..3 {
        assert_eq!(client.ok("echo_echo", json!({"text": "hi"})), "hi");
    }
    assert!(client.close().success());
    assert_eq!(
        client.stderr().matches("calls go unrecorded").count(),
        1,
        "{}",
        client.stderr()
    );
}
