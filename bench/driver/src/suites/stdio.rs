//! What one small tool costs on stdio.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::lab::Lab;
use crate::pace::{median, micros, millis, repeat};
use crate::peers::{self, Echo, RMCP};
use crate::table::Rival::{Named, WasmHost};
use crate::table::Table;
use crate::table::Target::Times;
use crate::text::{MIB, prose};
use crate::wire::Probe;
use crate::wire::stdio::Client;

pub const PAUSE: Duration = Duration::from_millis(5);

pub const BACK_TO_BACK: &str = "round trip, µs";
pub const AFTER_A_PAUSE: &str = "after a 5 ms pause, µs";
pub const LARGE: &str = "1 MiB each way, ms";
const CPU: &str = "CPU a call, µs";
pub const THROUGHPUT: &str = "calls/s, 32 in flight";
pub const SPAWN: &str = "spawn to first result, ms";
const RESIDENT: &str = "RSS, MiB";

pub fn run(lab: &Lab) -> Result<Table> {
    let peers = peers::prepare(lab)?;
    let mut table = Table::new(WasmHost, peers.iter().map(|(name, _)| *name));
    table.row(BACK_TO_BACK);
    table.row(AFTER_A_PAUSE).aim(&[Times(2.0, WasmHost)]);
    table.row(LARGE);
    table
        .row(THROUGHPUT)
        .higher_is_better()
        .aim(&[Times(2.5, WasmHost), Times(1.0, Named(RMCP))]);
    table.row(SPAWN).aim(&[Times(2.0, WasmHost)]);

    // The first start fills a peer's caches.
    for (_, echo) in &peers {
        first_result(echo)?;
    }
    for (name, echo) in lab.pace.interleave(&peers) {
        for (label, sample) in measure(echo, lab.pace.slice)? {
            table.row(label).record(name, sample);
        }
    }
    Ok(table)
}

pub fn measure(echo: &Echo, slice: Duration) -> Result<[(&'static str, f64); 7]> {
    let small = Probe::greeting(echo.tool, 0);
    let large = Probe::echo(echo.tool, &prose(MIB));
    let many: Vec<_> = (0..32)
        .map(|number| Probe::greeting(echo.tool, number))
        .collect();

    let (first, mut client) = first_result(echo)?;
    let family = client.family()?;
    // Long enough for a JIT to settle.
    client.keep_in_flight(&many, slice)?;

    let cpu_before = family.cpu_time()?;
    let back_to_back = repeat(slice, || client.round_trip(&small))?;
    let cpu = (family.cpu_time()? - cpu_before).div_f64(back_to_back.len() as f64);
    let after_a_pause = repeat(slice, || {
        thread::sleep(PAUSE);
        client.round_trip(&small)
    })?;
    let (calls, time) = client.keep_in_flight(&many, slice)?;
    let resident = family.resident_mib()?;
    let large = repeat(slice, || client.round_trip(&large))?;
    drop(client);

    let mut spawns = vec![first];
    if first < slice {
        spawns.extend(repeat(slice, || Ok(first_result(echo)?.0))?);
    }
    Ok([
        (BACK_TO_BACK, micros(median(back_to_back))),
        (AFTER_A_PAUSE, micros(median(after_a_pause))),
        (LARGE, millis(median(large))),
        (CPU, micros(cpu)),
        (THROUGHPUT, calls as f64 / time.as_secs_f64()),
        (SPAWN, millis(median(spawns))),
        (RESIDENT, resident),
    ])
}

pub fn first_result(echo: &Echo) -> Result<(Duration, Client)> {
    let probe = Probe::greeting(echo.tool, 0);
    let mut client = Client::start(&echo.stdio)?;
    client.round_trip(&probe)?;
    Ok((client.age(), client))
}
