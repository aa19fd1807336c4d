//! The record of what plugins did, in JSON Lines.

mod log;
mod reader;
mod record;
mod series;
mod tally;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use cubby_catalog::{ListingRun, Recorder};
use cubby_config::{AuditConfig, Home};
use cubby_model::{CallLog, Caller, RequestId};
use tokio::time::timeout;

pub use self::log::Log;
pub use self::reader::Reader;
pub use self::record::{ApprovalMark, ApprovalState, FORMAT, Method, Outcome, PluginLog, Record};
pub use self::series::Series;
pub use self::tally::{Figures, Tally};
use self::writer::Writer;

const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

/// Touches no file on the thread of a call.
#[derive(Clone)]
pub struct Audit {
    calls: Arc<Writer>,
    plugins: Arc<Writer>,
}

impl Audit {
    pub fn new(home: &Home) -> Self {
        Self {
            calls: Writer::new(Log::calls(home)),
            plugins: Writer::new(Log::plugins(home)),
        }
    }

    pub fn write(&self, record: &Record<'_>, settings: &AuditConfig) {
        self.calls.write(&record.caller, record, settings);
    }

    /// Adds to `record` what the call touched. What it printed, and its `failure`, go to the plugins' log.
    pub(crate) fn write_call(
        &self,
        mut record: Record<'_>,
        call_log: &CallLog,
        failure: Option<String>,
        settings: &AuditConfig,
    ) {
        call_log.read(|log| {
            let files = log.effects.files.iter();
            record.files = files.map(|file| file.display().to_string()).collect();
            record.hosts = log.hosts.iter().cloned().collect();
            record.omitted = log.omitted;
            self.write(&record, settings);
            if let Some(said) = PluginLog::of(&record, log, failure) {
                self.plugins.write(&said.caller, &said, settings);
            }
        });
    }

    /// Waits until the calls' records are in their files, unless the disk hangs.
    pub async fn flush(&self) {
        drop(timeout(FLUSH_PATIENCE, self.calls.clone().flush()).await);
    }
}

impl Recorder for Audit {
    fn record(&self, run: ListingRun<'_>, settings: &AuditConfig) {
        if !settings.enabled {
            return;
        }
        let outcome = run.failure.map_or(Outcome::Ok, |_| Outcome::Error);
        let (id, caller) = (RequestId::next(), Caller::Local);
        let mut record = Record::new(id, caller, run.plugin, run.digest, Method::List, outcome);
        record.set_refusals(run.call_log.read(|log| log.refusals.clone()), run.plugin);
        let failure = run.failure.map(ToString::to_string);
        self.write_call(record, run.call_log, failure, settings);
    }
}

#[cfg(test)]
mod tests;
