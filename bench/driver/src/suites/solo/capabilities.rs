//! The host's side of state, files and outgoing HTTP.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::Result;
use serde_json::{Value, json};

use super::growth::{Case, Trial, call, trial};
use super::home::{Home, name, names};
use crate::lab::put;
use crate::site;
use crate::text::{KB, prose};
use crate::wire::stdio::Client;
use crate::wire::{Wire, expect};

pub const CASES: &[Case] = &[
    ("state: write one among # entities", 1000, |home, count| {
        remember(memory(home, &entities(count + 1, 4)[1..])?, entities(1, 4))
    }),
    ("state: read all of # entities", 100, |home, count| {
        let stored = entities(count, 4);
        let answer = json!({"entities": stored});
        let client = memory(home, &stored)?;
        call(client, "memory_read_graph", json!({}), answer)
    }),
    ("state: write # entities", 100, |home, count| {
        remember(memory(home, &[])?, entities(count, 4))
    }),
    ("state: write a value of # kB", 10, |home, size| {
        remember(memory(home, &[])?, entities(1, size * KB))
    }),
    ("files: read # kB", 100, |home, size| {
        read(home, size, 0, 1, "")
    }),
    ("files: write # kB, over HTTP", 100, write),
    ("files: read 1 kB, # folders down", 3, |home, depth| {
        read(home, 1, depth, 1, "")
    }),
    ("files: read 1 kB, # folders granted", 3, |home, grants| {
        read(home, 1, 0, grants, "")
    }),
    ("files: read 1 kB, # `hide` patterns", 3, |home, count| {
        let patterns: Value = names(count).map(|it| format!("**/{it}*.log")).collect();
        read(home, 1, 0, 1, &format!("hide = {patterns}"))
    }),
    // What a linked plugin file leads to is guarded from every plugin.
    ("files: read 1 kB, # linked plugins", 3, |home, count| {
        let target = home.path("puppet.wasm");
        put(&target, home.wasm("puppet")?)?;
        names(count).try_for_each(|name| symlink(&target, home.plugin_file(&name)))?;
        read(home, 1, 0, 1, "")
    }),
    ("outgoing HTTP: send # kB", 100, |home, size| {
        let url = site::serve(|request| Some(("text/plain", request.body.len().to_string())))?;
        let client = home.with("courier", &format!("net = ['{url}']"))?.stdio()?;
        let arguments = json!({"url": url, "size": size * KB});
        let answer = json!((size * KB).to_string());
        call(client, "courier_post", arguments, answer)
    }),
    ("outgoing HTTP: receive # kB", 100, |home, size| {
        receive(home, size, 1, None)
    }),
    ("outgoing HTTP: # kB with a secret", 100, |home, size| {
        receive(home, size, 1, Some("a-key-that-the-plugin-never-sees"))
    }),
    ("outgoing HTTP: 1 kB, # `net` entries", 10, |home, count| {
        receive(home, 1, count, None)
    }),
];

/// Each has one observation of `size` bytes.
fn entities(count: usize, size: usize) -> Vec<Value> {
    let entity = |name| json!({"name": name, "entityType": "note", "observations": [prose(size)]});
    names(count).map(entity).collect()
}

fn memory(home: Home, stored: &[Value]) -> Result<Client> {
    let mut client = home.with("memory", "")?.stdio()?;
    for batch in stored.chunks(2000) {
        client.tool("memory_create_entities", &json!({"entities": batch}))?;
    }
    Ok(client)
}

fn remember(mut client: Client, new: Vec<Value>) -> Result<Trial> {
    let gone = json!({"entityNames": Value::from_iter(names(new.len()))});
    let new = json!({"entities": new});
    trial(move || {
        client.tool("memory_delete_entities", &gone)?;
        // The answer has only the entities that were new.
        expect(client.tool("memory_create_entities", &new)?, &new)
    })
}

/// Reads `size` kB from `depth` folders below the last of `grants` granted ones.
fn read(home: Home, size: usize, depth: usize, grants: usize, keys: &str) -> Result<Trial> {
    let folders = Vec::from_iter(names(grants).map(|it| home.path("files").join(it)));
    folders.iter().try_for_each(fs::create_dir)?;
    let file = folders[grants - 1].join("in/".repeat(depth) + "text");
    let text = prose(size * KB);
    put(&file, &text)?;
    let keys = format!("read = {}\n{keys}", json!(folders));
    let client = home.with("puppet", &keys)?.stdio()?;
    let answer = json!({"read": text});
    call(client, "puppet_look", json!({"read": file}), answer)
}

fn write(home: Home, size: usize) -> Result<Trial> {
    let keys = format!("write = [{}]", json!(home.path("files")));
    let mut client = home.with("plain", &keys)?.http("bench")?;
    let file = home.path("files/text");
    let arguments = json!({"path": file, "text": prose(size * KB)});
    trial(move || {
        let (time, _) = client.tool("plain_save", &arguments)?;
        let written = fs::read_to_string(&file)?;
        fs::remove_file(&file)?;
        expect((time, written.into()), &arguments["text"])
    })
}

/// The site is the last of the `net` entries, and answers only if it gets `key`.
fn receive(home: Home, size: usize, entries: usize, key: Option<&'static str>) -> Result<Trial> {
    let text = prose(size * KB);
    let answer = json!(text);
    let url = site::serve(move |request| {
        let has_key = key.is_none_or(|key| request.head.contains(key));
        has_key.then(|| ("text/plain", text.clone()))
    })?;
    let others = (1..entries).map(|number| format!("*.{}.example.com", name(number)));
    let mut keys = format!("net = {}\n", Value::from_iter(others.chain([url.clone()])));
    if let Some(key) = key {
        home.command("secret set key").run(key)?;
        keys += &format!(
            "credentials = [{{ net = '{url}', header = 'X-Key', value = '${{secret:key}}' }}]"
        );
    }
    let client = home.with("courier", &keys)?.stdio()?;
    call(client, "courier_post", json!({"url": url}), answer)
}
