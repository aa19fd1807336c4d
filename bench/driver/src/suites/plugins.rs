//! What a host costs with many distinct plugins installed.

use std::time::Duration;

use anyhow::Result;

use crate::lab::Lab;
use crate::pace::{median, micros, millis, repeat};
use crate::peers::{CUBBY, Crowd, HYPER_MCP, cubby, hyper_mcp};
use crate::table::Rival::Named;
use crate::table::Table;
use crate::table::Target::{AtMost, Times};
use crate::text::grouped;
use crate::wire::stdio::Client;
use crate::wire::{Probe, Wire};

const LIST: &str = "spawn to `tools/list`, ms";
const RESIDENT: &str = "RSS, MiB";
const CALL: &str = "round trip, µs";

type Gather = fn(&Lab, usize) -> Result<Crowd>;

const ENTRANTS: &[(&str, usize, Gather)] = &[
    (CUBBY, 1, cubby::crowd),
    (HYPER_MCP, 1, hyper_mcp::crowd),
    (CUBBY, 100, cubby::crowd),
    (HYPER_MCP, 100, hyper_mcp::crowd),
    (CUBBY, 1000, cubby::crowd),
];

pub fn run(lab: &Lab) -> Result<Table> {
    let mut table = Table::new(
        Named(HYPER_MCP),
        [CUBBY, HYPER_MCP].into_iter().filter(|name| lab.runs(name)),
    );
    let mut crowds = Vec::new();
    for &(name, count, gather) in ENTRANTS {
        if lab.runs(name) && (count <= 100 || lab.pace.largest_inputs) {
            let crowd = gather(lab, count)?;
            // The first start fills the host's caches.
            list(&crowd)?;
            crowds.push((name, count, crowd));
        }
    }

    let slice = lab.pace.slice;
    for (name, count, crowd) in lab.pace.interleave(&crowds) {
        let spawns = repeat(slice, || Ok(list(crowd)?.0))?;
        let (_, mut client) = list(crowd)?;
        let probe = Probe::greeting(&crowd.tools[count / 2], 0);
        let calls = repeat(slice, || client.round_trip(&probe))?;
        table
            .row(&with(*count, LIST))
            .record(name, millis(median(spawns)));
        table
            .row(&with(*count, RESIDENT))
            .record(name, client.family()?.resident_mib()?);
        table
            .row(&with(*count, CALL))
            .record(name, micros(median(calls)));
    }

    table
        .row(&with(100, LIST))
        .aim(&[Times(10.0, Named(HYPER_MCP))]);
    table.row(&with(100, RESIDENT)).aim(&[AtMost(30.0)]);
    for (label, measure, fewer, limit) in [
        ("spawn to `tools/list`, 1,000 over 100", LIST, 100, 10.0),
        ("RSS, 1,000 over 100", RESIDENT, 100, 10.0),
        ("round trip, 1,000 over 1", CALL, 1, 1.0),
    ] {
        table
            .quotient(label, &with(1000, measure), &with(fewer, measure))
            .aim(&[AtMost(limit)]);
    }
    table.note("hyper-mcp is not run with 1,000 plugins. ACT serves one component in a process.");
    Ok(table)
}

/// The time from spawn to a list that has every plugin's tool.
fn list(crowd: &Crowd) -> Result<(Duration, Client)> {
    let mut client = Client::start(&crowd.program)?;
    let time = client.age() + client.list_tools(&crowd.tools)?;
    Ok((time, client))
}

fn with(count: usize, measure: &str) -> String {
    format!("{} installed: {measure}", grouped(count))
}
