//! Tools, resources and prompts.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::growth::{Case, Trial, ask, call, trial};
use super::home::{Home, name, names};
use crate::lab::put;
use crate::text::{KB, prose};
use crate::wire::{Wire, expect};

pub const CASES: &[Case] = &[
    ("`tools/list`, # plugins", 10, |home, count| {
        let mut client = home.crowd(count)?.stdio()?;
        trial(move || client.list_tools(names(count)))
    }),
    ("a call, to each of # plugins in turn", 10, in_turn),
    ("a result of # kB that is kept in parts", 100, in_parts),
    ("`resources/list`, every page of #", 100, |home, links| {
        every_page(home, 1, links)
    }),
    ("`resources/list`, # plugins of 10", 10, |home, count| {
        every_page(home, count, 10)
    }),
    ("`resources/read`, # kB over HTTP", 100, read_large),
    ("`resources/read`, # plugins", 10, |home, count| {
        read(publishers(&home, count, 10)?)
    }),
    (
        "`resources/read` after a save, # plugins",
        10,
        read_after_save,
    ),
    ("an unknown resource, # plugins", 10, read_unknown),
    ("`prompts/get`, # kB", 10, prompt),
    ("plain: `list<u32>` out, # numbers", 10_000, |home, end| {
        let answer = json!({"result": Vec::from_iter(1..=end)});
        let client = home.with("plain", "")?.stdio()?;
        call(client, "plain_count-to", json!({"end": end}), answer)
    }),
    ("plain: # variants in and out", 1000, |home, count| {
        let three = json!([{"dot": null}, {"circle": 1.5}, {"pair": [-1, "x"]}]);
        let shapes = (0..count).map(|number| three[number % 3].clone());
        identity(home, "shapes", shapes.collect())
    }),
    ("plain: `list<u8>` in and out, # kB", 10, |home, size| {
        // Six bytes in Base64.
        identity(home, "bytes", "Y3ViYnkh".repeat(size * KB / 6).into())
    }),
];

/// The pool keeps only some plugins' slots warm.
fn in_turn(home: Home, count: usize) -> Result<Trial> {
    let (mut client, mut turn) = (home.crowd(count)?.stdio()?, 0);
    let mut next = move || {
        turn += 1;
        let tool = format!("{}_look", name(turn % count));
        expect(client.tool(&tool, &json!({}))?, &json!({"script": "{}"}))
    };
    (0..count).try_for_each(|_| next().map(drop))?;
    trial(next)
}

/// The time is to the first part. The check reads the rest.
fn in_parts(home: Home, size: usize) -> Result<Trial> {
    home.with("echo", "")?;
    home.configure("limits.inline_result_size = '32KiB'")?;
    let (mut client, text) = (home.stdio()?, prose(size * KB));
    let params = json!({"name": "echo_echo", "arguments": {"text": text}});
    trial(move || {
        let (time, mut result) = client.result("tools/call", &params)?;
        let mut whole = String::new();
        loop {
            let [part, note] = [0, 1].map(|index| result["content"][index]["text"].as_str());
            let (part, note) = part.zip(note).context("the result is not in parts")?;
            whole += part;
            // The note after a part has the arguments that fetch the next.
            let Some((start, end)) = note.find('{').zip(note.rfind('}')) else {
                return expect((time, whole.into()), &json!(text));
            };
            let arguments: Value = note[start..=end].parse()?;
            let next = json!({"name": "cubby_read_result", "arguments": arguments});
            result = client.result("tools/call", &next)?.1;
        }
    })
}

/// Each plugin lists `NAME://item/NUMBER`, and has a template for `NAME://any/`.
fn publishers(home: &Home, count: usize, links: usize) -> Result<&Home> {
    home.with_puppets(count, |name| {
        let uris = format!("PREFIX = '{name}://item/', TEMPLATE = '{name}://any/{{id}}'");
        format!("env = {{ LINKS = '{links}', {uris} }}")
    })
}

fn every_page(home: Home, count: usize, links: usize) -> Result<Trial> {
    let mut client = publishers(&home, count, links)?.stdio()?;
    let link =
        |number| json!({"uri": format!("{}://item/{}", name(number / links), number % links)});
    let answer = (0..count * links).map(link).collect();
    trial(move || {
        let (mut total, mut found, mut params) = (Duration::ZERO, Vec::new(), json!({}));
        loop {
            let (time, mut page) = client.result("resources/list", &params)?;
            total += time;
            found.append(page["resources"].as_array_mut().context("no resources")?);
            match page.get("nextCursor") {
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return expect((total, found.into()), &answer),
            }
        }
    })
}

fn read(home: &Home) -> Result<Trial> {
    let params = json!({"uri": "p00000://any/thing"});
    let answer = json!({"contents": [{"text": {"prefix": "p00000://item/"}}]});
    ask(home.stdio()?, "resources/read", params, answer)
}

fn read_after_save(home: Home, count: usize) -> Result<Trial> {
    let mut read = read(publishers(&home, count, 100)?)?;
    let config = std::fs::read_to_string(home.path("cubby/cubby.toml"))?;
    trial(move || home.configure(&config).and_then(|()| read()))
}

fn read_unknown(home: Home, count: usize) -> Result<Trial> {
    let mut client = publishers(&home, count, 10)?.stdio()?;
    trial(move || {
        let (time, reply) = client.request("resources/read", &json!({"uri": "none://item"}))?;
        let refused = reply["error"].to_string().contains("No plugin offers");
        ensure!(refused, "a wrong answer: {reply}");
        Ok(time)
    })
}

fn read_large(home: Home, size: usize) -> Result<Trial> {
    let (file, text) = (home.path("files/text"), prose(size * KB));
    put(&file, &text)?;
    let (folder, script) = (json!(file.parent()), json!({"read": file}));
    let keys =
        format!("read = [{folder}]\nenv = {{ TEMPLATE = 'a://{{id}}', SCRIPT = '{script}' }}");
    let client = home.with("puppet", &keys)?.http("bench")?;
    let answer = json!({"contents": [{"text": {"read": text}}]});
    ask(client, "resources/read", json!({"uri": "a://b"}), answer)
}

fn prompt(home: Home, size: usize) -> Result<Trial> {
    let (client, text) = (home.with("conformance", "")?.stdio()?, prose(size * KB));
    let prompt = "conformance_test_prompt_with_arguments";
    let params = json!({"name": prompt, "arguments": {"arg1": text, "arg2": "b"}});
    let text = format!("Prompt with arguments: arg1='{text}', arg2='b'");
    let answer = json!({"messages": [{"content": {"text": text}}]});
    ask(client, "prompts/get", params, answer)
}

/// Sends a record with one large field through a component that knows nothing of cubby.
fn identity(home: Home, field: &str, large: Value) -> Result<Trial> {
    let mut value = json!({
        "big": 1, "low": -1, "size": "small", "style": [], "shapes": [],
        "bytes": "", "nested": null, "outcome": {"ok": 1},
    });
    value[field] = large;
    let client = home.with("plain", "")?.stdio()?;
    call(client, "plain_identity", json!({"value": value}), value)
}
