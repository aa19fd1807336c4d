//! The record of what plugins did, in JSON Lines.

mod log;
mod reader;
mod record;
mod series;
mod tally;
mod writer;

use cubby_config::{AuditConfig, Home};

pub use self::log::Log;
pub use self::reader::Reader;
pub use self::record::{ApprovalMark, ApprovalState, FORMAT, Method, Outcome, PluginLog, Record};
pub use self::series::Series;
pub use self::tally::{Figures, Tally};
use self::writer::Writer;

/// Touches no file until it is flushed or dropped.
pub struct Audit {
    calls: Writer,
    plugins: Writer,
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

    pub fn write_plugin_log(&self, log: &PluginLog<'_>, settings: &AuditConfig) {
        self.plugins.write(&log.caller, log, settings);
    }

    pub fn flush(&self) {
        self.calls.flush();
        self.plugins.flush();
    }
}

#[cfg(test)]
mod tests;
