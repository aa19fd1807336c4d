//! Twelve servers from npm, converted by `cubby add`, against the same packages under Node.

mod stage;

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::lab::Lab;
use crate::pace::{median, millis, repeat};
use crate::peers::{CUBBY, ORIGINALS};
use crate::procfs::Family;
use crate::table::Rival::{self, Named};
use crate::table::Table;
use crate::table::Target::{AtMost, Times};
use crate::wire::Wire;
use crate::wire::stdio::Client;
use stage::{Server, Stage};

const RIVAL: Rival = Named(ORIGINALS);
const SIDES: [&str; 2] = [CUBBY, ORIGINALS];
const LIST: &str = "spawn to `tools/list`, all twelve, ms";
const FIRST: &str = "spawn to first result, ms";
const PAUSED: &str = "a call after a pause, ms";
const PAUSE: Duration = Duration::from_millis(20);

type Memory = fn(&Family) -> Result<f64>;
const MEMORIES: [(&str, Memory); 2] = [
    ("private memory", Family::private_mib),
    ("anonymous memory", Family::anonymous_mib),
];

pub fn run(lab: &Lab) -> Result<Table> {
    let mock = stage::install(lab)?;
    let mut table = Table::new(RIVAL, SIDES);
    let mut names = Vec::new();
    // Round 0 fills the caches, and does not count.
    for round in 0..=lab.pace.rounds {
        // A new mock for each round, as no process of the driver's lives long.
        let (_mock, stage) = Stage::start(&mock)?;
        let mut discarded = Table::plain(SIDES);
        let samples = if round == 0 {
            &mut discarded
        } else {
            &mut table
        };
        for name in SIDES {
            let side = Side {
                lab,
                stage: &stage,
                name,
            };
            side.together(samples)?;
            for server in &stage.servers {
                side.alone(server, samples)?;
            }
        }
        if round == lab.pace.rounds {
            time_of_add(&stage, &mut table);
            names.extend(stage.servers.into_iter().map(|server| server.name));
        }
    }
    summarise(&names, &mut table);
    table.note("Every spawn, on both sides, includes one run of `nsenter`.");
    Ok(table)
}

struct Side<'a> {
    lab: &'a Lab,
    stage: &'a Stage,
    name: &'static str,
}

impl Side<'_> {
    /// Starts all twelve at once, as a client does, and then uses each.
    fn together(&self, table: &mut Table) -> Result<()> {
        let servers = &self.stage.servers;
        let per_process = if self.name == CUBBY { servers.len() } else { 1 };
        let started = Instant::now();
        let mut clients = thread::scope(|scope| {
            let groups = servers.chunks(per_process);
            let starts: Vec<_> = groups.map(|it| scope.spawn(|| self.list(it))).collect();
            let ended = starts.into_iter().map(|start| start.join());
            ended
                .map(|client| client.expect("a start does not panic"))
                .collect::<Result<Vec<_>>>()
        })?;
        table.row(LIST).record(self.name, millis(started.elapsed()));
        table.row(LIST).aim(&[Times(100.0, RIVAL)]);

        self.weigh(&clients, "none", 20.0, table)?;
        for (index, server) in servers.iter().enumerate() {
            let client = &mut clients[index / per_process];
            server.small.time(client, &self.prefix(server))?;
        }
        self.weigh(&clients, "all twelve", 2.0, table)
    }

    fn alone(&self, server: &Server, table: &mut Table) -> Result<()> {
        let mut record = |what, time| {
            let row = table.row(&label(&server.name, what));
            row.record(self.name, millis(time));
        };
        let (prefix, slice) = (self.prefix(server), self.lab.pace.slice);
        let mut client = self.start(server)?;
        server.small.time(&mut client, &prefix)?;
        record(FIRST, client.age());

        // Long enough for a JIT to settle.
        repeat(slice, || server.small.time(&mut client, &prefix))?;
        let paused = repeat(slice, || {
            thread::sleep(PAUSE);
            server.small.time(&mut client, &prefix)
        })?;
        record(PAUSED, median(paused));
        if let Some(large) = &server.large {
            let times = repeat(slice, || large.time(&mut client, &prefix))?;
            record("a 1 MB reply, ms", median(times));
        }
        Ok(())
    }

    /// Starts the one process that serves these, and sees that it lists a tool of each.
    fn list(&self, servers: &[Server]) -> Result<Client> {
        let mut client = self.start(&servers[0])?;
        client.list_tools(servers.iter().map(|it| it.first_tool(&self.prefix(it))))?;
        Ok(client)
    }

    fn weigh(&self, clients: &[Client], used: &str, aim: f64, table: &mut Table) -> Result<()> {
        for (kind, memory) in MEMORIES {
            let each = clients.iter().map(|client| memory(&client.family()?));
            let row = table.row(&format!("{kind} with {used} in use, MiB"));
            row.record(self.name, each.sum::<Result<f64>>()?);
            row.aim(&[Times(aim, RIVAL)]);
        }
        Ok(())
    }

    fn start(&self, server: &Server) -> Result<Client> {
        match self.name {
            CUBBY => self.stage.cubby.start(self.lab.home("cubby-servers")?),
            _ => server.original.start(self.lab.home(&server.name)?),
        }
    }

    fn prefix(&self, server: &Server) -> String {
        match self.name {
            CUBBY => format!("{}_", server.name),
            _ => String::new(),
        }
    }
}

fn time_of_add(stage: &Stage, table: &mut Table) {
    let times = stage.servers.iter().map(|server| server.add_seconds);
    let row = table.row("`add`, the median server, s");
    times.clone().for_each(|seconds| row.record(CUBBY, seconds));
    row.aim(&[AtMost(30.0)]);
    let slowest = times.fold(0.0, f64::max);
    table
        .row("`add`, the slowest server, s")
        .record(CUBBY, slowest);
}

/// Adds the rows that the targets for single servers are judged by.
fn summarise(names: &[String], table: &mut Table) {
    let pairs = |what| -> Vec<(f64, f64)> {
        let figure = |name, side| table.median(&label(name, what), side);
        let pair = |name| figure(name, CUBBY).zip(figure(name, ORIGINALS));
        names.iter().map(String::as_str).filter_map(pair).collect()
    };
    let (mut first, paused) = (pairs(FIRST), pairs(PAUSED));

    first.sort_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
    // Of the two in the middle, the one with the smaller lead.
    let (ours, theirs) = first[(first.len() - 1) / 2];
    let row = table.row(&label("the server with the median lead", FIRST));
    row.record(CUBBY, ours);
    row.record(ORIGINALS, theirs);
    row.aim(&[Times(10.0, RIVAL)]);

    let delays = paused.iter().map(|(ours, theirs)| ours - theirs);
    let row = table.row("added to a call after a pause, the median server, ms");
    delays.clone().for_each(|delay| row.record(CUBBY, delay));
    row.aim(&[AtMost(2.0)]);
    let row = table.row("added to a call after a pause, the worst server, ms");
    row.record(CUBBY, delays.fold(f64::MIN, f64::max));
    row.aim(&[AtMost(2.0)]);
}

fn label(server: &str, what: &str) -> String {
    format!("{server}: {what}")
}
