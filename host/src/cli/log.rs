//! `cubby log`: reads the audit log, and what plugins logged and printed.

mod filter;
mod lines;
mod summary;

use std::time::Duration;
use std::{io, iter};

use anyhow::Context;
use cubby_config::Home;
use cubby_gate::audit::{FORMAT, Log, PluginLog, Reader, Record};
use cubby_model::PluginName;
use jiff::Timestamp;

use self::filter::Filter;
use self::lines::Line;
use self::summary::Summary;
use super::output::{self, Format};

const FOLLOW_PAUSE: Duration = Duration::from_millis(200);
const UNREADABLE: &str = "can't read the log";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Show what plugins logged and printed, and why they crashed
    #[arg(long, short)]
    output: bool,
    /// Sum up calls, errors and latency by tool
    #[arg(long, short, conflicts_with_all = ["output", "follow", "last", "all"])]
    summary: bool,
    /// Go on showing records as they are written
    #[arg(long, short)]
    follow: bool,
    /// Show the last N records
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    last: usize,
    /// Show every record
    #[arg(long, conflicts_with = "last")]
    all: bool,
    #[command(flatten)]
    format: Format,
}

/// As `cubby log PLUGIN --output --follow --all --since SINCE`.
pub async fn follow_output(home: Home, plugin: PluginName, since: Timestamp) -> anyhow::Result<()> {
    let args = Args {
        filter: Filter::of_plugin(plugin, since),
        output: true,
        summary: false,
        follow: true,
        last: 0,
        all: true,
        format: Format { json: false },
    };
    args.run(home).await
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        if self.summary {
            let (mut summary, mut skipped) = (Summary::default(), 0);
            let mut reader = Reader::new(Log::calls(&home));
            for record in self.records(new_lines(&mut reader), &mut skipped) {
                summary.add(record?);
            }
            warn_of_skipped(skipped);
            summary.print(&self.format)?;
        } else if self.output {
            self.show::<PluginLog<'_>>(Log::plugins(&home)).await?;
        } else {
            self.show::<Record<'_>>(Log::calls(&home)).await?;
        }
        Ok(())
    }

    async fn show<T: Line>(&self, log: Log) -> anyhow::Result<()> {
        let mut reader = Reader::new(log);
        let found = if self.all {
            self.show_new::<T>(&mut reader)?
        } else {
            self.show_last::<T>(&mut reader)?
        };
        if self.follow {
            loop {
                tokio::time::sleep(FOLLOW_PAUSE).await;
                self.show_new::<T>(&mut reader)?;
            }
        }
        if found == 0 {
            output::note("No records.");
        } else if found > self.last && !self.all {
            output::note(format_args!(
                "The last {} records. --all shows them all.",
                self.last
            ));
        }
        Ok(())
    }

    /// Gives how many it found, which is one more than it shows if there are earlier ones.
    fn show_last<T: Line>(&self, reader: &mut Reader) -> anyhow::Result<usize> {
        let mut skipped = 0;
        let records = self.records(reader.look_back().context(UNREADABLE)?, &mut skipped);
        let newest = records.take(self.last.saturating_add(1));
        let newest = newest.collect::<anyhow::Result<Vec<T>>>()?;
        let found = newest.len();
        for record in newest.iter().take(self.last).rev() {
            self.print(record)?;
        }
        warn_of_skipped(skipped);
        Ok(found)
    }

    /// Gives how many there were.
    fn show_new<T: Line>(&self, reader: &mut Reader) -> anyhow::Result<usize> {
        let (mut found, mut skipped) = (0, 0);
        for record in self.records::<T>(new_lines(reader), &mut skipped) {
            self.print(&record?)?;
            found += 1;
        }
        warn_of_skipped(skipped);
        Ok(found)
    }

    fn print(&self, record: &impl Line) -> anyhow::Result<()> {
        match self.format.json {
            true => output::json_line(record),
            false => output::print(record.describe()),
        }
    }

    /// Those in `lines` that pass the filter. `skipped` counts the lines that are no records.
    fn records<T: Line>(
        &self,
        lines: impl Iterator<Item = io::Result<Vec<u8>>>,
        skipped: &mut u64,
    ) -> impl Iterator<Item = anyhow::Result<T>> {
        let mut parse = move |line: Vec<u8>| {
            if !self.filter.may_pass(&line) {
                return None;
            }
            let record = serde_json::from_slice::<T>(&line).ok();
            let record = record.filter(|record| record.facts().format == FORMAT);
            *skipped += u64::from(record.is_none());
            record.filter(|record| self.filter.passes(&record.facts()))
        };
        lines.filter_map(move |line| line.context(UNREADABLE).map(&mut parse).transpose())
    }
}

fn new_lines(reader: &mut Reader) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    iter::from_fn(|| reader.next_line().transpose())
}

fn warn_of_skipped(lines: u64) {
    if lines > 0 {
        output::warn(format_args!(
            "lines left out, as damaged or from a newer cubby: {lines}"
        ));
    }
}
