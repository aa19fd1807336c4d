//! `--log-format json`.

use super::*;

#[track_caller]
fn lines(stderr: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    stderr.lines().map(parse).collect()
}

#[test]
fn every_line_is_json_and_none_holds_a_token() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, &["--log-format", "json", "--only", "absent"]);
    sandbox.config("[limits]\ntimeout = \"\\nforged\"");
    eventually("a warning about the settings", || {
        server.process.stderr().contains("last good").then_some(())
    });
    terminate(&server);
    assert!(server.process.close().success());

    let lines = lines(&server.process.stderr());
    let said = |level: &str, words: &str| {
        lines.iter().any(|line| {
            let time = line["timestamp"].as_str().unwrap();
            time.parse::<jiff::Timestamp>().unwrap();
            line["level"] == level && line["message"].as_str().unwrap().contains(words)
        })
    };
    assert!(said("WARN", "--only names absent"));
    assert!(said("WARN", "cubby token create"));
    assert!(said("INFO", "Listening on"));
    assert!(!server.process.stderr().contains("Bearer"));
}

#[test]
fn a_failure_to_start_is_json_too() {
    let sandbox = Sandbox::new().config("oops");
    let mut serve = sandbox.command(["serve"]);
    let run = Run::of(serve.env("CUBBY_LOG_FORMAT", "json"), "");
    let [line] = &lines(&run.fails())[..] else {
        panic!("not one line")
    };
    assert_eq!(line["level"], "ERROR");
    assert_mentions(&line["message"], "cubby.toml");
}

#[test]
fn at_the_level_info_each_call_has_a_line_without_its_values() {
    let sandbox = puppet("");
    let mut serve = sandbox.command(["serve", "--log-format", "json"]);
    let mut client = sandbox.spawn(serve.env("CUBBY_LOG", "info"));
    client.open(LATEST, json!({}));
    client.fails("puppet_act", json!({"fail": "hunter2", "say": "hunter2"}));
    client.close();

    let lines = lines(&client.stderr());
    let line = lines.iter().find(|line| line["message"] == "call").unwrap();
    let record = &records(&sandbox, &[])[0];
    for field in [
        "id", "caller", "plugin", "method", "name", "outcome", "micros",
    ] {
        assert_eq!(line[field], record[field], "{field}");
    }
    assert!(!client.stderr().contains("hunter2"));
}
