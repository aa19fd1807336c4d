//! Plugins that need a service, over HTTP. `bench/real_services.py` starts the services.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::home::{Home, name};
use crate::lab::{Lab, put};
use crate::pace::{median, millis, repeat};
use crate::process::{Process, Program};
use crate::table::Table;
use crate::text::grouped;
use crate::wire::{Wire, expect};

const COLUMNS: [&str; 2] = ["median, ms", "slowest, ms"];

pub fn store(lab: &'static Lab) -> Result<Table> {
    let (home, mut timer) = (Home::new(lab, "store")?, Timer::new(lab));
    home.cubby("add --yes memory")?;
    let (_server, [url, ca, _]) = start(&home, "postgres")?;
    let postgres = format!("store.url = '{url}?sslrootcert={ca}'");
    let graph = |number| {
        let entity = json!({"name": name(number), "entityType": "note", "observations": ["seen"]});
        json!({"entities": [entity]})
    };
    for (store, setting) in [("SQLite", ""), ("PostgreSQL", &postgres)] {
        home.configure(&format!("{setting}\nplugins.memory.prefix = ''"))?;
        let (mut client, mut count) = (home.http("bench")?, 0);
        timer.time(&format!("{store}: `create_entities`"), || {
            count += 1;
            let new = graph(count);
            expect(client.tool("create_entities", &new)?, &new)
        })?;
        let first = json!({"names": [name(1)]});
        timer.time(&format!("{store}: `open_nodes`"), || {
            expect(client.tool("open_nodes", &first)?, &graph(1))
        })?;
    }
    Ok(timer.table)
}

pub fn postgres(lab: &'static Lab) -> Result<Table> {
    let (home, mut timer) = (Home::new(lab, "postgres")?, Timer::new(lab));
    let (_, []) = start(&home, "analysis")?;
    home.cubby("add --yes postgres")?;
    home.cubby("add --yes postgres --as plain")?;
    let (_server, [url, ca, net]) = start(&home, "postgres")?;
    let files = json!(home.path("files"));
    home.configure(&format!(
        "[plugins]\n\
         postgres = {{ net = ['{net}'], env.DATABASE_URL = '{url}', tcp_ca = '{ca}' }}\n\
         plain = {{ net = ['{net}'], env.DATABASE_URL = '{url}?sslmode=disable' }}\n\
         analysis.read = [{files}]\n"
    ))?;
    let mut client = home.http("bench")?;

    let at = "2026-01-05T10:00:00";
    let order = |n| json!([n, format!("item {n}"), format!("{n}.25"), at, n % 2 == 0]);
    for (label, tool, count) in [
        ("`query`, 1 row", "postgres_query", 1),
        ("`query`, 1 row, without TLS", "plain_query", 1),
        ("`query`, 25,000 rows", "postgres_query", 25_000),
    ] {
        let sql = "SELECT * FROM orders WHERE id <= $1 ORDER BY id";
        let input = json!({"sql": sql, "params": [count], "max_rows": count});
        let answer = json!({"rows": Value::from_iter((1..=count).map(order))});
        timer.time(label, || expect(client.tool(tool, &input)?, &answer))?;
    }
    for count in [100, 25_000] {
        let line = |n| order(n).to_string().replace(['[', ']', '"'], "") + "\n";
        let (file, lines) = (home.path("files/orders.csv"), (1..=count).map(line));
        put(
            &file,
            "id,item,price,at,paid\n".to_owned() + &String::from_iter(lines),
        )?;
        let input = json!({"code": "sum(row['id'] for row in data)", "dataset": file});
        let sum = json!({"value": count * (count + 1) / 2});
        timer.time(&format!("`run_analysis`, {} rows", grouped(count)), || {
            expect(client.tool("analysis_run_analysis", &input)?, &sum)
        })?;
    }
    Ok(timer.table)
}

pub fn insights(lab: &'static Lab) -> Result<Table> {
    let (home, mut timer) = (Home::new(lab, "insights")?, Timer::new(lab));
    home.cubby("add --yes search-insights")?;
    let (_api, [with_cache, first, last]) = start(&home, "insights")?;
    let mut client = home.http("first")?;
    let site = "sc-domain:large.example";
    let note = json!({"property": site, "text": "Seasonal"});
    (0..100).try_for_each(|_| client.tool("add_note", &note).map(drop))?;
    let mut time = |tool: &str, detail: &str, input: &Value, answer: Value| {
        let label = format!("`{tool}`{detail}");
        timer.time(&label, || expect(client.tool(tool, input)?, &answer))
    };

    let entries = json!({"entries": vec![json!({"text": "Seasonal"}); 100]});
    let input = json!({"property": site});
    time("list_entries", ", 100 entries", &input, entries)?;
    time("add_note", "", &note, json!({"status": "note"}))?;

    let mut input = json!({"property": site, "start_date": first, "end_date": last});
    input["dimensions"] = json!(["query"]);
    let changes = (0..25).map(|n| json!({"clicks_change": 30_000 - n}));
    let answer = json!({"compared": 25_000, "rows": Value::from_iter(changes)});
    time("compare_periods", ", 25,000 rows in each", &input, answer)?;

    input["dimensions"] = json!(["query", "page"]);
    let page = |n| format!("https://large.example/{}", n % 500);
    let row = |n| json!({"keys": [format!("query {n:05}"), page(n)]});
    for cached in ["", ", cached"] {
        for count in [100, 25_000] {
            input["row_limit"] = json!(count);
            let detail = format!(", {} rows{cached}", grouped(count));
            let answer = json!({"rows": Value::from_iter((0..count).map(row))});
            time("query_performance", &detail, &input, answer)?;
        }
        home.configure(&with_cache)?;
    }
    Ok(timer.table)
}

/// The service runs until its process is dropped. The strings are what it says about itself.
fn start<const N: usize>(home: &Home, service: &str) -> Result<(Process, [String; N])> {
    let tests = home.lab.source.join("../tests");
    let folders = [tests.clone(), tests.join("services")];
    let script = Program::new(tests.join(".venv/bin/python"), home.lab.home("services")?)
        .arg(home.lab.source.join("real_services.py"))
        .arg(service)
        .arg(&home.program.path)
        .arg(home.path("cubby"))
        .env("PYTHONPATH", env::join_paths(folders)?)
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        // PostgreSQL may run as a user who cannot enter the bench folder.
        .env("TMPDIR", env::temp_dir());
    let (process, line) = script.announced(Duration::from_secs(30))?;
    let facts = serde_json::from_str::<Vec<String>>(&line).ok();
    let facts = facts.and_then(|facts| facts.try_into().ok());
    let facts = facts.with_context(|| format!("{} did not start", process.blame()))?;
    Ok((process, facts))
}

struct Timer {
    span: Duration,
    table: Table,
}

impl Timer {
    fn new(lab: &Lab) -> Self {
        let span = lab.pace.slice * lab.pace.rounds as u32;
        let table = Table::plain(COLUMNS);
        Self { span, table }
    }

    fn time(&mut self, label: &str, mut call: impl FnMut() -> Result<Duration>) -> Result<()> {
        // The first call warms up, and does not count.
        let times = call().and_then(|_| repeat(self.span, call));
        let times = times.with_context(|| label.to_owned())?;
        let slowest = times.iter().copied().max().unwrap_or_default();
        for (column, time) in COLUMNS.into_iter().zip([median(times), slowest]) {
            self.table.row(label).record(column, millis(time));
        }
        Ok(())
    }
}
