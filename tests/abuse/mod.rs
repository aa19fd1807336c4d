//! Nothing is lost under abuse. These run short here, and at their full size in `scripts/abuse`.

mod cache;
mod crowd;
mod disk;
mod kills;
mod soak;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::gate::{records, report};
use crate::mcp::assert_mentions;
use crate::support::*;

/// `full` with `CUBBY_ABUSE=full`.
fn size(short: usize, full: usize) -> usize {
    match std::env::var("CUBBY_ABUSE").as_deref() {
        Ok("full") => full,
        Ok("short") | Err(_) => short,
        Ok(other) => panic!("CUBBY_ABUSE is `short` or `full`, not `{other}`"),
    }
}

/// Keeps state with `puppet` and writes files with `filesystem`. Both are compiled.
fn writers() -> Sandbox {
    let sandbox = Sandbox::new().install("puppet").install("filesystem");
    sandbox.config("limits.timeout = '1h'\n[plugins.filesystem]\nprefix = ''\nwrite = ['../work']");
    sandbox.cubby(["list"]).ok();
    sandbox
}

/// Adds one to the puppet's counter, and gives its new value.
#[track_caller]
fn count(client: &mut Client) -> u64 {
    count_in(&client.call("puppet_act", counting()))
}

fn counting() -> Value {
    json!({"count": "check"})
}

#[track_caller]
fn count_in(result: &Value) -> u64 {
    report(result)["count"].as_u64().unwrap()
}

/// Installs a plugin that compiles in no time, and whose tool `tiny_number` gives `number`.
fn install_tiny(sandbox: &Sandbox, number: usize) {
    let text = format!(
        r#"(component
            (core module $m (func (export "number") (result i32) i32.const {number}))
            (core instance $i (instantiate $m))
            (func (export "number") (result u32) (canon lift (core func $i "number"))))"#
    );
    let file = sandbox.home().join("plugins/tiny.wasm");
    cubby_platform::disk::write_atomically(&file, &wat::parse_str(text).unwrap()).unwrap();
}

#[track_caller]
fn assert_tiny(client: &mut Client, number: usize) {
    assert_eq!(client.ok("tiny_number", json!({})), number.to_string());
}

fn host(number: usize) -> String {
    format!("host-{number}.example.com")
}

fn allow(sandbox: &Sandbox, number: usize) -> Command {
    sandbox.command(["allow", "puppet", "--net", &host(number)])
}

fn settings(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.home().join("cubby.toml")).unwrap()
}

/// `folder` and all that is in it.
fn tree(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let below = entries.flat_map(|entry| tree(&entry.unwrap().path()));
    below.chain([folder.to_owned()]).collect()
}

/// `cubby` with `args`, which `wrapper` starts once it has changed what the process may do.
/// A server past its handshake.
fn open(sandbox: &Sandbox, mut command: Command) -> Client {
    let mut client = sandbox.spawn(&mut command);
    client.open(WITH_HANDSHAKE, json!({}));
    client
}
