//! A repository's own plugins. The sandbox's working directory is the clone.

mod acceptance;
mod commands;
mod confinement;
mod own_plugins;
mod secrets;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::commands::{download, session, typed};
use crate::gate::report;
use crate::support::*;

const FILE: &str = "work/cubby.project.toml";

/// A clone whose file names the puppet, with `settings` in its table. Nothing is accepted yet.
fn cloned(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    download(&sandbox, "puppet", "puppet.wasm");
    write_file(&sandbox, settings);
    sandbox
}

fn accepted(settings: &str) -> Sandbox {
    let sandbox = cloned(settings);
    sandbox.cubby(["sync", "--yes"]).ok();
    sandbox
}

/// With the digest, so that `sync` has nothing to add.
fn write_file(sandbox: &Sandbox, settings: &str) {
    let digest = cubby_model::Digest::of(&fs::read(plugin("puppet")).unwrap());
    let table = format!("[plugins.puppet]\nsource = './puppet.wasm'\ndigest = '{digest}'\n");
    sandbox.write(FILE, format!("version = 1\n{table}{settings}"));
}

fn read_file(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.root().join(FILE)).unwrap()
}

fn serve_in(sandbox: &Sandbox, folder: &Path) -> Client {
    fs::create_dir_all(folder).unwrap();
    let mut client = sandbox.spawn(sandbox.command(["serve"]).current_dir(folder));
    client.open(WITH_HANDSHAKE, json!({}));
    client
}

fn has_puppet(client: &mut Client) -> bool {
    client.tool_names().contains(&"puppet_act".into())
}

/// What the puppet gets of the file, which is null if it is refused.
fn read(client: &mut Client, file: &Path) -> Value {
    report(&client.call("puppet_act", json!({"read": file})))["read"].take()
}

fn count(client: &mut Client) -> Value {
    report(&client.call("puppet_act", json!({"count": "check"})))["count"].take()
}
