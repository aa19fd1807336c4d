//! Starting with a cold cache, and following changes to the folder and to cubby.toml.

use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use serde_json::json;

use super::growth::{Case, Trial, trial};
use super::home::{Home, name, names};
use crate::lab::{put, remove_dir};
use crate::peers::distinct;
use crate::wire::{Wire, expect};

pub const CASES: &[Case] = &[
    ("reload: a new file among # plugins", 10, new_file),
    ("reload: a changed grant, # plugins", 10, new_grant),
    ("start with no listings, # plugins", 10, |home, count| {
        start(home.crowd(count)?, "listings", names(count).collect())
    }),
    ("first compile of `echo`", 1, |home, _| {
        compile(home, "echo", 1)
    }),
    ("first compile of `fetch`", 1, |home, _| {
        compile(home, "fetch", 1)
    }),
    ("first compile of # small plugin", 1, |home, count| {
        compile(home, "plain", count)
    }),
];

/// From a file's arrival, with its code cached, to the notification and the new list.
fn new_file(home: Home, count: usize) -> Result<Trial> {
    const CHANGED: &str = "notifications/tools/list_changed";
    let mut client = home.crowd(count)?.stdio()?;
    let (draft, file) = (home.path("new.wasm"), home.plugin_file(&name(count)));
    put(&draft, home.wasm("puppet")?)?;
    trial(move || {
        client.list_tools(names(count))?;
        let started = Instant::now();
        fs::rename(&draft, &file)?;
        client.wait_for(CHANGED)?;
        let time = started.elapsed() + client.list_tools(names(count + 1))?;
        fs::rename(&file, &draft)?;
        client.wait_for(CHANGED).and(Ok(time))
    })
}

/// The first call after a save, which grants a file and takes it back in turn.
fn new_grant(home: Home, count: usize) -> Result<Trial> {
    let mut client = home.crowd(count)?.stdio()?;
    let (tool, file) = (name(count - 1) + "_look", home.path("granted/text"));
    put(&file, "granted")?;
    let without = fs::read_to_string(home.path("cubby/cubby.toml"))?;
    let with = format!("{without}write = [{}]", json!(file.parent()));
    let mut turns = [(without, None), (with, Some("granted"))];
    trial(move || {
        turns.reverse();
        let (config, text) = &turns[0];
        home.configure(config)?;
        // The server trusts its last look at the file for 100 µs.
        thread::sleep(Duration::from_millis(1));
        expect(
            client.tool(&tool, &json!({"read": file}))?,
            &json!({"read": text}),
        )
    })
}

fn compile(home: Home, plugin: &str, count: usize) -> Result<Trial> {
    let mut plugins = Vec::new();
    for (name, wasm) in distinct(&home.wasm(plugin)?, count) {
        put(&home.plugin_file(&name), wasm)?;
        plugins.push(name);
    }
    start(&home, "", plugins)
}

/// From spawn to `tools/list`, after the part `lost` of the cache was deleted.
fn start(home: &Home, lost: &str, plugins: Vec<String>) -> Result<Trial> {
    let (home, lost) = (home.clone(), home.path("cubby/cache").join(lost));
    trial(move || {
        remove_dir(&lost)?;
        let mut client = home.stdio()?;
        Ok(client.age() + client.list_tools(&plugins)?)
    })
}
