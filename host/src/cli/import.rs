//! `cubby import`: moves the servers in clients' settings behind cubby, or back.

mod departure;
mod destination;
mod entry;
mod install;
mod keys;
mod memory;
mod plan;
mod policy;
mod record;
mod rules;
mod undo;

use std::process::ExitCode;

use anyhow::ensure;
use cubby_config::Home;
use cubby_platform::disk;

pub use self::destination::Destination;
pub use self::entry::Entry;
use self::plan::Plan;
pub use self::policy::Policy;
use self::record::Record;
pub use self::record::held_secrets;
pub use self::rules::{Rules, Verdict};
use super::ask::Consent;
use super::report::counted;
use super::setup::{self, Client};
use super::{failure, installed, output};

#[derive(clap::Args)]
pub struct Args {
    /// Only the servers of this client
    client: Option<Client>,
    /// Put the entries back, and remove the plugins that were made for them
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let _lock = disk::lock(&home.data.join("import.lock"))?;
        let mut record = Record::load(&home)?;
        let mut failures = Failures::default();
        match self.undo {
            true => undo::run(self.client, &self.consent, &mut record, &mut failures).await?,
            false => self.import(&mut record, &mut failures).await?,
        }
        Ok(u8::from(failures.0 > 0).into())
    }

    async fn import(&self, record: &mut Record, failures: &mut Failures) -> anyhow::Result<()> {
        let plan = Plan::make(self.client, &self.consent, record, failures).await?;
        output::print(plan.screen())?;
        let entries = Vec::from_iter(plan.moves.iter().flat_map(|it| &it.entries));
        if entries.is_empty() {
            return Ok(());
        }
        for entry in &entries {
            setup::ensure_editable(entry.location.client)?;
        }
        let question = format!("Move {} behind cubby?", counted(entries.len(), "server"));
        ensure!(self.consent.confirm(&question)?, "nothing was moved");

        let mut served = Vec::new();
        for mut step in plan.moves {
            let installed = install::run(&mut step, &self.consent, record).await;
            let what = format!("{} stays where it is", step.origins());
            served.extend(failures.note(installed, what).map(|()| step));
        }
        departure::run(&served, record, failures)?;
        let home = record.home();
        let config = cubby_config::Config::load(home)?;
        installed::exposure(home, &config)
            .into_iter()
            .for_each(output::warn);
        Ok(())
    }
}

/// Counts the steps that failed. One server's trouble does not hold up the others.
#[derive(Default)]
struct Failures(usize);

impl Failures {
    /// Reports an error, under `what` has come of it.
    fn note<T>(&mut self, result: anyhow::Result<T>, what: String) -> Option<T> {
        let report = |error: anyhow::Error| {
            failure::report(&error.context(output::one_line(&what)));
            self.0 += 1;
        };
        result.map_err(report).ok()
    }
}
