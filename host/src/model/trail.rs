//! What a call touched, and what it was refused.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Level, Refusal};

/// Where the capabilities of one call note what happens. Clones write to the same log, which
/// outlasts a call that is cancelled or traps.
#[derive(Clone, Debug, Default)]
pub struct Trail(Arc<Mutex<TrailLog>>);

#[derive(Debug, Default)]
pub struct TrailLog {
    pub hosts: BTreeSet<String>,
    pub files_changed: BTreeSet<PathBuf>,
    pub refusals: Vec<Refusal>,
    /// Refusals that matter only if the call fails: runtimes look for files as a matter of course.
    pub refused_lookups: Vec<Refusal>,
    pub logs: Vec<(Level, String)>,
    /// The end of what the plugin wrote to stdout and stderr.
    pub printed: Vec<u8>,
    /// Whether the plugin trapped, so that its error holds internals such as a panic's message.
    pub crashed: bool,
    /// Whether the plugin read the request's `_meta`, so that its result may depend on it.
    pub saw_meta: bool,
    /// How many notes were left out because there were too many of their kind.
    pub omitted: u64,
}

impl Trail {
    const MAX_NOTES: usize = 256;
    const MAX_REFUSALS: usize = 8;
    const MAX_LOG_BYTES: usize = 2048;
    const MAX_PRINTED_BYTES: usize = 16 << 10;

    /// Notes an origin that the plugin connected to.
    pub fn reached(&self, host: String) {
        let log = &mut *self.0.lock();
        note(&mut log.hosts, host, &mut log.omitted);
    }

    pub fn changed(&self, file: PathBuf) {
        let log = &mut *self.0.lock();
        note(&mut log.files_changed, file, &mut log.omitted);
    }

    pub fn refused(&self, refusal: Refusal) {
        let log = &mut *self.0.lock();
        note_refusal(&mut log.refusals, refusal, &mut log.omitted);
    }

    pub fn refused_lookup(&self, refusal: Refusal) {
        let log = &mut *self.0.lock();
        note_refusal(&mut log.refused_lookups, refusal, &mut log.omitted);
    }

    pub fn logged(&self, level: Level, message: &str) {
        let mut log = self.0.lock();
        if log.logs.len() < Self::MAX_NOTES {
            let end = message.floor_char_boundary(Self::MAX_LOG_BYTES);
            log.logs.push((level, message[..end].to_owned()));
        } else {
            log.omitted += 1;
        }
    }

    /// Keeps the end of the output, where a panic's message is.
    pub fn printed(&self, bytes: &[u8]) {
        let printed = &mut self.0.lock().printed;
        printed.extend_from_slice(&bytes[bytes.len().saturating_sub(Self::MAX_PRINTED_BYTES)..]);
        printed.drain(..printed.len().saturating_sub(Self::MAX_PRINTED_BYTES));
    }

    pub fn crashed(&self) {
        self.0.lock().crashed = true;
    }

    pub fn saw_meta(&self) {
        self.0.lock().saw_meta = true;
    }

    pub fn read<T>(&self, read: impl FnOnce(&TrailLog) -> T) -> T {
        read(&self.0.lock())
    }
}

fn note<T: Ord>(notes: &mut BTreeSet<T>, new: T, omitted: &mut u64) {
    if notes.len() < Trail::MAX_NOTES {
        notes.insert(new);
    } else if !notes.contains(&new) {
        *omitted += 1;
    }
}

fn note_refusal(refusals: &mut Vec<Refusal>, new: Refusal, omitted: &mut u64) {
    if refusals.contains(&new) {
        return;
    }
    if refusals.len() < Trail::MAX_REFUSALS {
        refusals.push(new);
    } else {
        *omitted += 1;
    }
}
