//! `cubby log`: reads the audit log, and what plugins logged and printed.

mod filter;
mod lines;
mod summary;

use std::collections::VecDeque;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::filter::Filter;
use self::lines::Line;
use self::summary::Summary;
use super::output::{self, Format};
use crate::config::Home;
use crate::gate::audit::{FORMAT, PluginLog, Reader, Record, Series};
use crate::model::PluginName;

const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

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
pub async fn follow_output(
    home: Home,
    plugin: PluginName,
    since: Timestamp,
) -> anyhow::Result<ExitCode> {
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
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        if self.summary {
            let mut summary = Summary::default();
            self.read(&mut Reader::new(Series::calls(&home)), |record| {
                summary.add(record);
                Ok(())
            })?;
            summary.print(&self.format)?;
        } else if self.output {
            self.show::<PluginLog<'_>>(Series::plugins(&home)).await?;
        } else {
            self.show::<Record<'_>>(Series::calls(&home)).await?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn show<T: Line + Serialize + DeserializeOwned>(
        &self,
        series: Series,
    ) -> anyhow::Result<()> {
        let print = |record: T| match self.format.json {
            true => output::json_line(&record),
            false => output::print(record.describe()),
        };
        let mut reader = Reader::new(series);
        let (mut last, mut found) = (VecDeque::new(), 0);
        self.read(&mut reader, |record| {
            found += 1;
            if self.all {
                return print(record);
            }
            last.push_back(record);
            last.drain(..last.len().saturating_sub(self.last));
            Ok(())
        })?;
        last.into_iter().try_for_each(print)?;
        if self.follow {
            loop {
                tokio::time::sleep(FOLLOW_PAUSE).await;
                self.read(&mut reader, print)?;
            }
        }
        if found == 0 {
            output::note("No records.");
        } else if found > self.last && !self.all {
            output::note(format_args!(
                "The last {} of {found} records. --all shows them all.",
                self.last
            ));
        }
        Ok(())
    }

    /// Hands over the new records that pass the filter.
    fn read<T: Line + DeserializeOwned>(
        &self,
        reader: &mut Reader,
        mut each: impl FnMut(T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut skipped = 0;
        while let Some(line) = reader.next_line().context("can't read the log")? {
            match serde_json::from_slice::<T>(&line) {
                Ok(record) if record.facts().format == FORMAT => {
                    if self.filter.passes(&record.facts()) {
                        each(record)?;
                    }
                }
                _ => skipped += 1,
            }
        }
        if skipped > 0 {
            output::warn(format_args!(
                "lines left out, as damaged or from a newer cubby: {skipped}"
            ));
        }
        Ok(())
    }
}
