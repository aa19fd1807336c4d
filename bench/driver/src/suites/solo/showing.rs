//! Commands that change nothing, and the API of `cubby ui`.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::growth::{Case, Trial, trial};
use super::home::{Home, name, names};
use crate::wire::http::{Client, Server};
use crate::wire::{Wire, excerpt, expect};

pub const CASES: &[Case] = &[
    ("for scale: `--version`", 1, |home, _| {
        prints(&home, "--version", "cubby ", 1)
    }),
    ("`list`, # plugins", 10, |home, count| {
        shows(home.crowd(count)?, "list", move |text| {
            names(count).all(|it| text.contains(&it))
        })
    }),
    ("`call`, # plugins", 10, |home, count| {
        let words = format!(r#"call {}_look {{"a":1}}"#, name(count - 1));
        prints(home.crowd(count)?, &words, r#""script":"{\"a\":1}""#, 1)
    }),
    ("`doctor`, one client and # plugins", 10, |home, count| {
        fs::create_dir(home.path(".cursor"))?;
        home.crowd(count)?.cubby("setup cursor")?;
        let tools = format!("lists {} tools", 3 * count);
        shows(&home, "doctor", move |text| {
            text.contains(&tools) && text.contains("Found no problems")
        })
    }),
    ("`update`, # plugins up to date", 10, |home, count| {
        prints(home.crowd(count)?, "update", "is up to date", count)
    }),
    ("`sync`, # plugins in place", 10, |home, count| {
        prints(home.crowd(count)?, "sync", "is in place", count)
    }),
    ("`approvals list`, # calls waiting", 10, |home, count| {
        prints(
            waiting(&home, count)?,
            "approvals list --json",
            "\"waiting\"",
            count,
        )
    }),
    ("`log`, # records", 10_000, |home, count| {
        log(records(&home, count)?, "log", count - 50..count)
    }),
    ("`log --request`, # records", 10_000, |home, count| {
        log(
            records(&home, count)?,
            "log --request 0000000000000000",
            0..1,
        )
    }),
    ("`log --all`, # records", 10_000, |home, count| {
        log(records(&home, count)?, "log --all", 0..count)
    }),
    ("`log --summary`, # records", 10_000, |home, count| {
        let answer = json!(vec![json!({"calls": count / TOOLS}); TOOLS]);
        records(&home, count)?;
        trial(move || {
            let (time, text) = home.cubby("log --summary --json")?;
            expect((time, text.parse()?), &answer)
        })
    }),
    ("`ui` to its first page, # plugins", 10, |home, count| {
        home.crowd(count)?;
        trial(move || {
            let mut ui = ui(&home)?;
            let (_, page) = ui.fetch("GET /", "", b"")?;
            ensure!(
                str::from_utf8(&page)?.contains("<title>cubby"),
                "a wrong page"
            );
            Ok(ui.age())
        })
    }),
    ("`ui` to a full chart, # records", 10_000, |home, count| {
        records(&home, count)?;
        trial(move || {
            let mut ui = ui(&home)?;
            Ok(ui.age() + chart(&mut ui, count)?)
        })
    }),
    ("`ui`: the chart again, # records", 10_000, |home, count| {
        let mut ui = ui(records(&home, count)?)?;
        trial(move || chart(&mut ui, count))
    }),
];

/// How many tools the log has records of.
const TOOLS: usize = 10;

fn shows(home: &Home, words: &str, right: impl Fn(&str) -> bool + 'static) -> Result<Trial> {
    let command = home.command(words);
    trial(move || {
        let (time, text) = command.run("")?;
        ensure!(right(&text), "a wrong answer: {}", excerpt(text.as_bytes()));
        Ok(time)
    })
}

/// The command must print `mark` just `count` times.
fn prints(home: &Home, words: &str, mark: &'static str, count: usize) -> Result<Trial> {
    shows(home, words, move |text| text.matches(mark).count() == count)
}

fn log(home: &Home, words: &str, shown: Range<usize>) -> Result<Trial> {
    let wanted: Vec<_> = shown.map(|number| format!("{number:016x}")).collect();
    shows(home, words, move |text| {
        let ids = text
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1));
        ids.eq(&wanted)
    })
}

/// Fills the log with variations on one real record, as that many calls would take too long.
fn records(home: &Home, count: usize) -> Result<&Home> {
    home.with("puppet", "")?.cubby("call puppet_look")?;
    let mut files = fs::read_dir(home.path("cubby/data/audit"))?.flatten();
    let file = files.find(|it| it.file_name().to_string_lossy().starts_with("calls-"));
    let file = file.context("the call left no record")?.path();
    // Edited as text, which keeps the order of the fields.
    let real = fs::read_to_string(&file)?;
    let fields: Value = real.parse()?;
    let [id, micros] = ["id", "micros"].map(|key| format!("\"{key}\":{}", fields[key]));
    let lines = (0..count).map(|number| {
        real.replace(&id, &format!("\"id\":\"{number:016x}\""))
            .replace(&micros, &format!("\"micros\":{}", number % 997))
            .replace("puppet_look", &format!("puppet_{}", number % TOOLS))
    });
    fs::write(file, lines.collect::<String>())?;
    Ok(home)
}

/// Leaves `count` calls waiting for approval.
fn waiting(home: &Home, count: usize) -> Result<&Home> {
    const MOST_PER_CALLER: usize = 100;
    home.with("puppet", "approve = ['act']")?;
    for first in (0..count).step_by(MOST_PER_CALLER) {
        let mut client = home.http(&name(first))?;
        for number in first..count.min(first + MOST_PER_CALLER) {
            let params = json!({"name": "puppet_act", "arguments": {"number": number}});
            expect(
                client.result("tools/call", &params)?,
                &json!({"isError": true}),
            )?;
        }
    }
    Ok(home)
}

fn ui(home: &Home) -> Result<Client> {
    let (process, link) = home.command("ui").announced(Duration::ZERO)?;
    let parts = link
        .trim()
        .trim_start_matches("http://")
        .split_once("/#token=");
    let (address, token) = parts.with_context(|| process.blame())?;
    let (address, token) = (address.parse()?, Some(token.to_owned()));
    Server {
        process,
        address,
        path: "/mcp",
        token,
    }
    .connect()
}

/// Asks for the activity until the server has read the whole log.
fn chart(ui: &mut Client, count: usize) -> Result<Duration> {
    let mut total = Duration::ZERO;
    loop {
        let (time, activity) = ui.post("/api/activity", "", br#"{"range":"hour"}"#)?;
        total += time;
        if activity["is_behind"] != true {
            return expect((total, activity), &json!({"total": {"calls": count}}));
        }
    }
}
