//! Whether calls that wait hold each other up, and whether an idle server sleeps.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::lab::Lab;
use crate::pace::millis;
use crate::peers::{self, CUBBY, cubby};
use crate::table::Rival::WasmHost;
use crate::table::Table;
use crate::table::Target::AtMost;
use crate::wire::stdio::Client;
use crate::wire::{Probe, Request};

const WAIT: Duration = Duration::from_millis(100);
const ONE: &str = "one call that waits 100 ms, ms";
const MANY: &str = "64 such calls at once, ms";

pub fn run(lab: &Lab) -> Result<Table> {
    let peers = peers::prepare(lab)?;
    let mut table = Table::new(WasmHost, peers.iter().map(|(name, _)| *name));
    if lab.runs(CUBBY) {
        wait_together(lab, &mut table)?;
    }

    // They idle side by side, as none should be using the machine.
    let mut idlers = Vec::new();
    for (name, echo) in &peers {
        let mut client = Client::start(&echo.stdio)?;
        client.round_trip(&Probe::greeting(echo.tool, 0))?;
        idlers.push((*name, client.family()?, client));
    }
    thread::sleep(Duration::from_secs(1));
    let before = idlers
        .iter()
        .map(|(_, family, _)| family.switches())
        .collect::<Result<Vec<_>>>()?;
    let idle = lab.pace.slice * 20;
    thread::sleep(idle);
    let row = table.row(&format!("wake-ups in {idle:?} idle, from 1s after a call"));
    for ((name, family, _), before) in idlers.iter().zip(&before) {
        row.record(name, family.switches()?.wake_ups_since(before) as f64);
    }
    row.aim(&[AtMost(0.0)]);
    table.note("Only cubby has the tool that waits. Wake-ups are counted once.");
    Ok(table)
}

fn wait_together(lab: &Lab, table: &mut Table) -> Result<()> {
    let plugin = ("wait".to_owned(), cubby::plugin(lab, &lab.source, "wait")?);
    let mut client =
        Client::start(&cubby::with_plugins(lab, "cubby-wait", [plugin])?.arg("serve"))?;
    let probes: Vec<_> = (0..64)
        .map(|number| {
            let answer = number.to_string();
            let arguments = json!({"milliseconds": WAIT.as_millis(), "text": answer});
            Probe {
                request: Request::call("wait_wait", arguments),
                answer,
            }
        })
        .collect();

    client.round_trip(&probes[0])?;
    for &(label, count) in lab.pace.interleave(&[(ONE, 1), (MANY, probes.len())]) {
        let (_, time) = client.keep_in_flight(&probes[..count], Duration::ZERO)?;
        ensure!(time >= WAIT, "the plugin did not wait");
        table.row(label).record(CUBBY, millis(time));
    }
    table.quotient("64 over one", MANY, ONE).aim(&[AtMost(1.5)]);
    Ok(())
}
