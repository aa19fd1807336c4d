//! `set` and `unset`, and `allow --credential`.

use cubby_config::{Config, Home};
use insta::assert_snapshot;

use super::*;

const EVERY_KEY: &str = include_str!("../../crates/config/src/tests/every_key.toml");

#[test]
fn every_key_of_a_table_can_be_set_and_unset() {
    let sandbox = Sandbox::new().install_as("echo", "my-notes");
    let (home, name) = (Home::at(&sandbox.home()), "my-notes".parse().unwrap());
    let file: toml::Table = EVERY_KEY.parse().unwrap();
    let mut table = file["plugins"]["My_Notes"].as_table().unwrap().clone();
    // The test's `~` is not the command's.
    table["read"].as_array_mut().unwrap().remove(0);
    for (key, value) in &table {
        let word = value.as_str().map_or(value.to_string(), Into::into);
        sandbox.cubby(["set", "my-notes", key, &word]).ok();
    }
    let expected = Config::parse(&EVERY_KEY.replace(r#""~/docs", "#, ""), &home).unwrap();
    assert_eq!(
        Config::load(&home).unwrap().plugin(&name),
        expected.plugin(&name)
    );

    for key in table.keys() {
        sandbox.cubby(["unset", "my-notes", key]).ok();
    }
    assert_eq!(config(&sandbox), "[plugins.my-notes]\n");
}

#[test]
fn words_become_what_the_key_takes_and_comments_stay() {
    let sandbox = Sandbox::new().install("echo").config(
        "[plugins.echo] # Mine.\ntimeout = '1s' # Short.\ncache = '1s'\napprove = 'writes'\n\n\
         [[plugins.echo.credentials]]\nnet = 'a.test'\nbasic = true\nvalue = '${secret:a}'\n",
    );
    for line in [
        "timeout 2min",
        "calls 4",
        "env.PORT 8080",
        "hide '[ab]*' drafts",
        "hide --add drafts '*.log'",
        "approve --add echo",
        "args -- --port 80",
        "cache.echo 5s",
        "tools.echo.rate 10/min",
        "prefix ''",
        "credentials --add \"{ net = 'b.test', header = 'X-Key', value = '${secret:b}' }\"",
    ] {
        let words = shlex::split(&format!("set echo {line}")).unwrap();
        sandbox.cubby(words).ok();
    }
    assert_snapshot!(config(&sandbox));
}

#[test]
fn what_the_reader_would_refuse_changes_nothing() {
    let text = "[plugins.echo]\ntimeout = '1s'\n";
    let sandbox = Sandbox::new().install("echo").config(text);
    let lines = [
        "set echo timeout 5",
        "set echo timeout 1s 2s",
        "set echo timout 1s",
        "set echo timeout.more 1s",
        "set echo timeout --add 2s",
        "set echo hide ../a",
        "set echo 'a b' 1",
        "set ecko timeout 1s",
        "unset echo hide",
        "unset echo timeout.more",
    ];
    assert_snapshot!(session(&sandbox, &lines));
    assert_eq!(config(&sandbox), text);
}

#[test]
fn an_update_that_newly_needs_a_credential_prints_the_line_that_gives_it() {
    let sandbox = Sandbox::new();
    download(&sandbox, "echo", "notes.wasm");
    sandbox.cubby(["add", "notes.wasm"]).ok();
    download(&sandbox, "needy", "notes.wasm");
    let updated = sandbox.cubby(["update", "--yes"]).ok();
    let line = updated.lines().find(|it| it.contains("--credential"));
    let line = line.unwrap().trim().strip_prefix("cubby ").unwrap();

    let lines = ["allow notes --credential other.example", line];
    assert_snapshot!(session(&sandbox, &lines) + &config(&sandbox));
    let report = sandbox.cubby(["inspect", "notes", "--json"]).json();
    assert_eq!(report["needs"][3]["summary"], "sign in to notes.example");
    assert_eq!(report["needs"][3]["met"], true);
}
