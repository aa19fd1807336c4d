//! What a call touched, and what it was refused.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Effects, Level, PluginName, Refusal};

/// Where the capabilities of one call note what happens. Clones write to the same log, which
/// outlasts a call that is cancelled or traps.
#[derive(Clone, Debug, Default)]
pub struct CallLog(Arc<Mutex<CallEvents>>);

#[derive(Debug, Default)]
pub struct CallEvents {
    pub hosts: BTreeSet<String>,
    pub effects: Effects,
    /// What listings left out, up to a bound.
    pub withheld: BTreeSet<String>,
    pub refusals: Vec<Refusal>,
    /// Refusals that matter only if the call fails: runtimes look for files as a matter of course.
    pub refused_lookups: Vec<Refusal>,
    pub logs: Vec<(Level, String)>,
    /// The end of what the plugin wrote to stdout and stderr.
    pub printed: Vec<u8>,
    /// Whether the plugin trapped, so that its error holds internals such as a panic's message.
    pub crashed: bool,
    /// Whether the host ended the call, or dropped its result, so that the plugin can't say what it did.
    pub stopped: bool,
    /// Whether the plugin read the request's `_meta`, so that its result may depend on it.
    pub saw_meta: bool,
    /// A sentence that says why a server no longer has what it held in memory.
    pub lost_memory: Option<String>,
    /// How many notes were left out because there were too many of their kind.
    pub omitted: u64,
}

impl CallEvents {
    /// What the model has to know of the call, and `plugin` can't tell it.
    pub fn notes(&self, plugin: &PluginName) -> impl Iterator<Item = String> + use<> {
        let effects = (self.stopped && !self.effects.is_empty())
            .then(|| format!("By then it had {}. That is not undone.", self.effects));
        let count = match self.withheld.len() {
            0 => None,
            CallLog::MAX_NOTES => Some(format!("{} or more", CallLog::MAX_NOTES)),
            count => Some(count.to_string()),
        };
        let withheld = count.map(|count| {
            format!("Entries withheld from {plugin} (possible secrets, `hide` patterns, or names that are not UTF-8): {count}")
        });
        (effects.into_iter().chain(withheld)).chain(self.lost_memory.clone())
    }

    /// Whether there is anything for the logs.
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
            && self.effects.is_empty()
            && self.refusals.is_empty()
            && self.logs.is_empty()
            && self.printed.is_empty()
    }
}

impl CallLog {
    const MAX_NOTES: usize = 256;
    const MAX_REFUSALS: usize = 8;
    const MAX_LOG_BYTES: usize = 2048;
    const MAX_PRINTED_BYTES: usize = 16 << 10;

    /// Notes an origin that the plugin connected to.
    pub fn reached(&self, host: String) {
        let log = &mut *self.0.lock();
        note(&mut log.hosts, host, &mut log.omitted);
    }

    /// Gives whether this is the first change to `file`.
    pub fn changed(&self, file: PathBuf) -> bool {
        let log = &mut *self.0.lock();
        note(&mut log.effects.files, file, &mut log.omitted)
    }

    /// Takes back the note of a file that the call made, and that is gone again.
    pub fn unchanged(&self, file: &Path) {
        self.0.lock().effects.files.remove(file);
    }

    /// Notes a commit that `has_writes`, and gives whether an earlier one had.
    pub fn changed_state(&self, has_writes: bool) -> bool {
        let state = &mut self.0.lock().effects.state;
        std::mem::replace(state, *state || has_writes)
    }

    /// Takes back the note of a first commit that was refused.
    pub fn unchanged_state(&self) {
        self.0.lock().effects.state = false;
    }

    /// Notes a request that may change something at its server.
    pub fn sent(&self, request: String) {
        note(&mut self.0.lock().effects.requests, request, &mut 0);
    }

    pub fn withheld(&self, path: String) {
        note(&mut self.0.lock().withheld, path, &mut 0);
    }

    pub fn refused(&self, refusal: Refusal) {
        let log = &mut *self.0.lock();
        note_refusal(&mut log.refusals, refusal, &mut log.omitted);
    }

    pub fn refused_lookup(&self, refusal: Refusal) {
        let log = &mut *self.0.lock();
        note_refusal(&mut log.refused_lookups, refusal, &mut log.omitted);
    }

    /// Has the refusal of `action` count only if the call fails: the plugin has found another way.
    pub fn excuse(&self, action: &str) {
        let log = &mut *self.0.lock();
        for refusal in log.refusals.extract_if(.., |it| it.action == action) {
            note_refusal(&mut log.refused_lookups, refusal, &mut log.omitted);
        }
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

    pub fn stopped(&self) {
        self.0.lock().stopped = true;
    }

    pub fn saw_meta(&self) {
        self.0.lock().saw_meta = true;
    }

    pub fn lost_memory(&self, sentence: String) {
        self.0.lock().lost_memory = Some(sentence);
    }

    /// Empties this log into each of `others`.
    pub fn move_to<'a>(&self, others: impl IntoIterator<Item = &'a Self>) {
        let events = std::mem::take(&mut *self.0.lock());
        for other in others {
            (events.hosts.iter()).for_each(|host| other.reached(host.clone()));
            (events.effects.files.iter()).for_each(|file| _ = other.changed(file.clone()));
            (events.effects.requests.iter()).for_each(|request| other.sent(request.clone()));
            (events.withheld.iter()).for_each(|path| other.withheld(path.clone()));
            (events.refusals.iter()).for_each(|refusal| other.refused(refusal.clone()));
            (events.refused_lookups.iter()).for_each(|it| other.refused_lookup(it.clone()));
            (events.logs.iter()).for_each(|(level, message)| other.logged(*level, message));
            other.changed_state(events.effects.state);
            other.printed(&events.printed);
            let other = &mut *other.0.lock();
            other.omitted += events.omitted;
            other.lost_memory = events.lost_memory.clone().or(other.lost_memory.take());
        }
    }

    pub fn read<T>(&self, read: impl FnOnce(&CallEvents) -> T) -> T {
        read(&self.0.lock())
    }
}

/// Gives whether it was added.
fn note<T: Ord>(notes: &mut BTreeSet<T>, new: T, omitted: &mut u64) -> bool {
    if notes.len() < CallLog::MAX_NOTES {
        return notes.insert(new);
    }
    *omitted += u64::from(!notes.contains(&new));
    false
}

fn note_refusal(refusals: &mut Vec<Refusal>, new: Refusal, omitted: &mut u64) {
    if refusals.contains(&new) {
        return;
    }
    if refusals.len() < CallLog::MAX_REFUSALS {
        refusals.push(new);
    } else {
        *omitted += 1;
    }
}
