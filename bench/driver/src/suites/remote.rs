//! What a proxy adds to a remote server's calls, and what it costs to have ten such servers.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;

use super::stdio::{AFTER_A_PAUSE, BACK_TO_BACK, PAUSE};
use crate::lab::Lab;
use crate::pace::{median, micros, millis, repeat};
use crate::peers::proxies::{PROXIES, Proxy};
use crate::peers::sdks;
use crate::procfs::Family;
use crate::table::Rival;
use crate::table::Table;
use crate::table::Target::Times;
use crate::text::{MIB, prose};
use crate::wire::http::{Server, free_address};
use crate::wire::{Wire, expect, stdio};

const STDIO: &str = "stdio";
const HTTP: &str = "HTTP";
const UPSTREAM: &str = "upstream";
/// FastMCP's client refuses an event of 1 MiB.
const LARGE: &str = "512 KiB each way, ms";
const CALLS: [&str; 3] = [BACK_TO_BACK, AFTER_A_PAUSE, LARGE];
const LIST: &str = "spawn to `tools/list`, ms";
const FIRST_RESULT: &str = "spawn to first result, ms";
const RESIDENT: &str = "RSS, MiB";
const PRIVATE: &str = "private memory, MiB";
const STARTS: [&str; 4] = [LIST, FIRST_RESULT, RESIDENT, PRIVATE];

pub fn run(lab: &Lab) -> Result<Table> {
    let address = free_address()?;
    let program = sdks::rmcp(lab)?.stdio.arg(address.to_string());
    // Each turn has its own process, as a whole run may outlast the watchdog.
    let upstream = || Server::start_at(address, &program);
    let url = format!("http://{address}/mcp");
    let names: Vec<_> = (0..10).map(|number| format!("r{number}")).collect();

    let mut proxies = Vec::new();
    for &(name, prepare) in PROXIES.iter().filter(|(name, _)| lab.runs(name)) {
        let _upstream = upstream()?;
        let one = prepare(lab, &url, &names[..1]).context(name)?;
        proxies.push((name, one, prepare(lab, &url, &names).context(name)?));
    }

    let mut table = layout(proxies.iter().map(|(name, ..)| *name));
    let slice = lab.pace.slice;
    for (name, one, ten) in lab.pace.interleave(&proxies) {
        // The connection holds the process, so the upstream runs until the end of the turn.
        let mut upstream = upstream()?.connect()?;
        let direct = calls(&mut upstream, "echo", slice)?;
        for (label, time) in CALLS.into_iter().zip(direct) {
            table.row(&directly(label)).record(UPSTREAM, time);
        }
        let mut record = |front, through: [f64; 3], starts: Vec<[f64; 4]>| {
            for ((label, through), direct) in CALLS.into_iter().zip(through).zip(direct) {
                table
                    .row(&added(front, label))
                    .record(name, through - direct);
            }
            for (label, sample) in starts.into_iter().flat_map(|it| STARTS.into_iter().zip(it)) {
                table.row(&with_ten(front, label)).record(name, sample);
            }
        };
        if let Some(program) = one.stdio.first() {
            let through = calls(&mut stdio::Client::start(program)?, &one.tools[0], slice);
            let through = through.context(*name)?;
            let starts = repeat(slice, || start_on_stdio(ten)).context(*name)?;
            record(STDIO, through, starts);
        }
        if let Some((start_one, start_ten)) = one.http.as_ref().zip(ten.http.as_ref()) {
            let through = calls(&mut start_one()?.connect()?, &one.tools[0], slice);
            let through = through.context(*name)?;
            let starts = repeat(slice, || start_on_http(start_ten()?, &ten.tools));
            record(HTTP, through, starts.context(*name)?);
        }
    }
    table.note("cubby checks grants and arguments and logs each call, and over HTTP it checks a bearer token.");
    table.note("mcp-proxy-rs has no stdio. mcp-proxy-py has only stdio for a remote server, and runs once for each.");
    Ok(table)
}

fn layout(proxies: impl Iterator<Item = &'static str>) -> Table {
    let mut table = Table::new(Rival::Proxy, [UPSTREAM].into_iter().chain(proxies));
    for label in CALLS {
        table.row(&directly(label));
    }
    for front in [STDIO, HTTP] {
        for label in CALLS {
            table
                .row(&added(front, label))
                .aim(&[Times(1.0, Rival::Proxy)]);
        }
        for label in STARTS {
            table.row(&with_ten(front, label));
        }
        table
            .row(&with_ten(front, LIST))
            .aim(&[Times(10.0, Rival::Proxy)]);
    }
    table
}

/// The figures of `CALLS`.
fn calls(client: &mut impl Wire, tool: &str, slice: Duration) -> Result<[f64; 3]> {
    let mut time = |text: &str, pause| {
        let times = repeat(slice, || {
            thread::sleep(pause);
            echo(client, tool, text)
        });
        times.map(median)
    };
    // To warm up: the first call may also be the one that connects.
    time("Hello", Duration::ZERO)?;
    Ok([
        micros(time("Hello", Duration::ZERO)?),
        micros(time("Hello", PAUSE)?),
        millis(time(&prose(MIB / 2), Duration::ZERO)?),
    ])
}

fn echo(client: &mut impl Wire, tool: &str, text: &str) -> Result<Duration> {
    expect(client.tool(tool, &json!({"text": text}))?, &json!(text))
}

/// The figures of `STARTS`. Several processes start at once, as an editor would start them.
fn start_on_stdio(proxy: &Proxy) -> Result<[f64; 4]> {
    let (tools, spawned) = (&proxy.tools, Instant::now());
    let start = |program| {
        let mut client = stdio::Client::start(program)?;
        let listed = spawned.elapsed() + client.list_tools(tools)?;
        Ok((listed, client))
    };
    let started = thread::scope(|scope| {
        let threads = Vec::from_iter(proxy.stdio.iter().map(|it| scope.spawn(move || start(it))));
        let ended = threads.into_iter().map(|it| it.join().expect("no panic"));
        ended.collect::<Result<Vec<_>>>()
    });
    let (times, mut clients): (Vec<_>, Vec<_>) = started?.into_iter().unzip();
    let listed = times.into_iter().max().context("no process")?;
    let call = echo(&mut clients[0], &tools[0], "Hello")?;
    let families = clients.iter().map(stdio::Client::family);
    start_figures(listed, call, &families.collect::<Result<Vec<_>>>()?)
}

fn start_on_http(server: Server, tools: &[String]) -> Result<[f64; 4]> {
    let pid = server.process.pid;
    let mut client = server.connect()?;
    let listed = client.age() + client.list_tools(tools)?;
    let call = echo(&mut client, &tools[0], "Hello")?;
    start_figures(listed, call, &[Family::of(pid)?])
}

fn start_figures(listed: Duration, call: Duration, families: &[Family]) -> Result<[f64; 4]> {
    let sum = |mib: fn(&Family) -> Result<f64>| families.iter().map(mib).sum::<Result<f64>>();
    Ok([
        millis(listed),
        millis(listed + call),
        sum(Family::resident_mib)?,
        sum(Family::private_mib)?,
    ])
}

fn directly(label: &str) -> String {
    format!("directly: {label}")
}

fn added(front: &str, label: &str) -> String {
    format!("{front}, added: {label}")
}

fn with_ten(front: &str, label: &str) -> String {
    format!("{front}, ten servers: {label}")
}
