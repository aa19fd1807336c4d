//! What one small tool costs over Streamable HTTP.

use anyhow::Result;

use crate::lab::Lab;
use crate::pace::{micros, quantile};
use crate::peers::{self, RMCP};
use crate::table::Rival::{Named, WasmHost};
use crate::table::Table;
use crate::table::Target::Times;
use crate::wire::http::Server;

/// A number of connections, and the labels of its calls a second and its p99.
const LOADS: [(usize, &str, &str); 2] = [
    (1, "calls/s, 1 connection", "p99, 1 connection, µs"),
    (64, "calls/s, 64 connections", "p99, 64 connections, µs"),
];

pub fn run(lab: &Lab) -> Result<Table> {
    let slice = lab.pace.slice;
    let (mut servers, mut absent) = (Vec::new(), Vec::new());
    for (name, echo) in peers::prepare(lab)? {
        match &echo.http {
            Some(endpoint) => servers.push((name, echo.tool, Server::start(endpoint)?)),
            None => absent.push(name),
        }
    }

    let mut table = Table::new(WasmHost, servers.iter().map(|(name, ..)| *name));
    // A round to warm up, which does not count.
    for (_, tool, server) in &servers {
        server.load(tool, 64, slice)?;
    }
    for (name, tool, server) in lab.pace.interleave(&servers) {
        for (connections, rate, p99) in LOADS {
            let (calls, time) = server.load(tool, connections, slice * 2)?;
            table
                .row(rate)
                .higher_is_better()
                .record(name, calls.len() as f64 / time.as_secs_f64());
            table.row(p99).record(name, micros(quantile(calls, 0.99)));
        }
    }

    let [_, (_, rate, _)] = LOADS;
    table
        .row(rate)
        .aim(&[Times(2.5, WasmHost), Times(1.0, Named(RMCP))]);
    table.note("cubby checks a bearer token; the others check none.");
    if !absent.is_empty() {
        table.note(format!(
            "These do not serve 2026-07-28 over HTTP: {}.",
            absent.join(", ")
        ));
    }
    Ok(table)
}
