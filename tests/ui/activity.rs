//! What the page learns from the audit log.

use std::io::Write;

use jiff::{SignedDuration, Timestamp};

use super::*;

const LOG: &str = "home/data/audit/calls-000001.jsonl";

/// A line of the log for a call of `old_tool`, with `fields` in place of its own.
fn line(hours_ago: i64, fields: Value) -> String {
    let mut record = json!({
        "format": 1, "time": Timestamp::now() - SignedDuration::from_hours(hours_ago), "id": "0",
        "caller": "local", "plugin": "old", "digest": "0", "method": "tool", "name": "old_tool",
        "outcome": "ok", "micros": 1,
    });
    for (key, value) in fields.as_object().unwrap() {
        record[key] = value.clone();
    }
    format!("{record}\n")
}

#[test]
fn the_calls_of_every_process_are_counted_across_files() {
    let sandbox = Sandbox::new().install("puppet").install("echo");
    sandbox.config("[audit]\nfile_size = '1KiB'\nvalues = true");
    let fills_a_file = json!({"a": "a".repeat(1024)}).to_string();
    sandbox.cubby(["call", "puppet_act", &fills_a_file]).ok();
    let ui = Ui::start(&sandbox);
    assert_eq!(ui.activity(json!({"range": "hour"}))["total"]["calls"], 1);

    let mut client = sandbox.serve();
    client.fails("puppet_act", json!({"fail": "no"}));
    client.ok("echo_echo", json!({"text": "a"}));
    client.close();
    ui.call("puppet_act", json!({"task": true}));
    assert!(sandbox.root().join(LOG.replace("1.", "2.")).exists());

    let activity = ui.activity(json!({"range": "hour", "tool": "puppet_act"}));
    let tools = &activity["tools"];
    let figures = json!([activity["total"], tools["puppet_act"], tools["echo_echo"]]);
    let counts = columns(&figures, &["calls", "errors"]);
    assert_eq!(counts, json!([[3, 1], [3, 1], [1, 0]]));
    let steps = activity["steps"].as_array().unwrap().iter();
    let calls = steps.map(|step| step["calls"].as_u64().unwrap());
    assert_eq!(calls.sum::<u64>(), 3);
}

#[test]
fn a_large_log_is_read_once_and_each_range_has_its_part() {
    let sandbox = Sandbox::new();
    let recent = (1..=10_000).map(|micros| line(2, json!({"micros": micros})));
    let odd = [
        line(48, json!({"outcome": "crashed"})),
        line(1000, json!({})),
        line(2, json!({"format": 2})),
        "damaged\n".to_owned(),
    ];
    let text: String = recent.chain(odd).collect();
    let file = sandbox.write(LOG, &text);
    let ui = Ui::start(&sandbox);
    let total = |range| ui.activity(json!({"range": range}))["total"].take();
    assert_eq!(
        total("day"),
        json!({"calls": 10_000, "errors": 0, "median_micros": 5000, "p99_micros": 9900, "max_micros": 10_000})
    );

    // Whoever read the file from its start again would now find one call.
    let overwritten = "\n".repeat(text.len()) + &line(0, json!({}));
    let mut file = fs::File::options().write(true).open(file).unwrap();
    file.write_all(overwritten.as_bytes()).unwrap();
    let totals = Value::from_iter(["hour", "day", "week"].map(total));
    let counts = columns(&totals, &["calls", "errors"]);
    assert_eq!(counts, json!([[1, 0], [10_001, 0], [10_002, 1]]));
    assert_eq!(ui.activity(json!({"range": "day"}))["skipped"], 2);
}

#[test]
fn a_refusal_is_listed_once_with_a_line_that_lifts_it() {
    let sandbox = Sandbox::new().install("puppet");
    let note = sandbox.write("user/note.txt", "a note");
    let ui = Ui::start(&sandbox);
    let read = || text(&ui.call("puppet_look", json!({"read": note})));
    assert!(!read().contains("a note") && !read().contains("a note"));

    let refusals = ui.activity(json!({"range": "hour"}))["refusals"].take();
    assert_eq!(
        columns(&refusals, &["plugin", "action", "count", "name"]),
        json!([[
            "puppet",
            format!("read {}", note.display()),
            2,
            "puppet_look"
        ]])
    );
    let words = shlex::split(refusals[0]["allow"].as_str().unwrap()).unwrap();
    sandbox.cubby(&words[1..]).ok();
    assert!(read().contains("a note"));
}

#[test]
fn a_flood_of_refusals_pushes_out_only_its_own_plugins() {
    let sandbox = Sandbox::new();
    let flood = (0..100).map(|n| line(0, json!({"refusals": [format!("read /{n}")]})));
    let quiet = line(1, json!({"plugin": "quiet", "refusals": ["read /a"]}));
    sandbox.write(LOG, quiet + &flood.collect::<String>());
    let refusals = Ui::start(&sandbox).activity(json!({"range": "hour"}))["refusals"].take();
    assert_eq!(refusals.as_array().unwrap().len(), 26);
    assert_eq!(refusals[25]["plugin"], "quiet");
}
