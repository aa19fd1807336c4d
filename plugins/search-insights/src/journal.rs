//! Planned actions and notes. The host keeps each caller's state apart, and the keys here each property's.

use std::time::SystemTime;

use cubby_sdk::{Error, Result, state};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::site;

const MAX_TEXT: usize = 4000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Note,
    Planned,
    Started,
    Done,
    Dropped,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    id: u32,
    /// Counts from 1, and grows with each change.
    revision: u32,
    /// When this revision was made.
    time: String,
    status: Status,
    text: String,
    url: Option<String>,
    due: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Entries {
    entries: Vec<Entry>,
    /// If there are more, what to give as `after` for them.
    next_after: Option<u32>,
}

/// One property's entries. There is no way to them but to be able to read that property now.
struct Journal {
    /// Starts each key. Its `v1` is the version of the format.
    prefix: String,
}

impl Journal {
    fn of(property: &str) -> Result<Self> {
        // In quotes, no name is the start of another.
        let name = serde_json::to_string(&site::reach(property)?)?;
        let prefix = format!("v1/{name}/");
        Ok(Self { prefix })
    }

    fn latest(&self) -> String {
        format!("{}latest/", self.prefix)
    }

    fn history(&self, id: u32) -> String {
        format!("{}history/{id}/", self.prefix)
    }

    fn add(
        &self,
        status: Status,
        text: String,
        url: Option<String>,
        due: Option<String>,
    ) -> Result<Entry> {
        let counter = format!("{}count", self.prefix);
        state::transaction(|tx| {
            let id = tx.get(&counter)?.unwrap_or(0) + 1;
            tx.set(&counter, &id)?;
            let entry = Entry {
                id,
                revision: 0,
                time: String::new(),
                status,
                text: text.clone(),
                url: url.clone(),
                due: due.clone(),
            };
            self.revise(tx, entry)
        })
    }

    fn revise(&self, tx: &mut state::Transaction, mut entry: Entry) -> Result<Entry> {
        entry.revision += 1;
        entry.time = format!("{:.0}", Timestamp::try_from(SystemTime::now())?);
        tx.set(&numbered(&self.latest(), entry.id), &entry)?;
        tx.set(&numbered(&self.history(entry.id), entry.revision), &entry)?;
        Ok(entry)
    }
}

/// Keys that sort as their numbers do.
fn numbered(prefix: &str, number: u32) -> String {
    format!("{prefix}{number:010}")
}

fn page(
    prefix: &str,
    after: u32,
    status: Option<Status>,
    number: fn(&Entry) -> u32,
) -> Result<Entries> {
    const SIZE: usize = 100;
    let is_wanted = |entry: &Entry| status.is_none_or(|status| entry.status == status);
    let mut entries = (state::scan(prefix).after(numbered(prefix, after)))
        .map(|stored| stored?.json())
        .filter(|entry| entry.as_ref().map_or(true, is_wanted))
        .take(SIZE + 1)
        .collect::<Result<Vec<Entry>>>()?;
    let next_after = (entries.len() > SIZE).then(|| number(&entries[SIZE - 1]));
    entries.truncate(SIZE);
    Ok(Entries {
        entries,
        next_after,
    })
}

fn no_entry(id: u32) -> Error {
    Error::not_found(format!(
        "This property has no entry {id}. list_entries gives the ids."
    ))
}

#[cubby_sdk::tools]
pub mod tools {
    use cubby_sdk::{Error, Result, state};

    use super::{Entries, Entry, Journal, MAX_TEXT, Status, no_entry, numbered, page};
    use crate::performance::day;

    /// Records something that the user means to do for a property.
    #[tool(adds)]
    fn plan_action(
        /// A name from list_properties.
        property: String,
        /// What to do, and why.
        #[schemars(length(min = 1, max = MAX_TEXT))]
        text: String,
        /// The page that it is about.
        #[schemars(length(max = MAX_TEXT))]
        url: Option<String>,
        /// The day by which to do it, as YYYY-MM-DD.
        due: Option<String>,
    ) -> Result<Entry> {
        due.as_deref().map(day).transpose()?;
        Journal::of(&property)?.add(Status::Planned, text, url, due)
    }

    /// Keeps a note on a property.
    #[tool(adds)]
    fn add_note(
        /// A name from list_properties.
        property: String,
        #[schemars(length(min = 1, max = MAX_TEXT))] text: String,
        /// The page that it is about.
        #[schemars(length(max = MAX_TEXT))]
        url: Option<String>,
    ) -> Result<Entry> {
        Journal::of(&property)?.add(Status::Note, text, url, None)
    }

    /// Changes an action or a note. What it was before stays in its history.
    #[tool(adds)]
    fn update_entry(
        /// A name from list_properties.
        property: String,
        id: u32,
        status: Option<Status>,
        #[schemars(length(min = 1, max = MAX_TEXT))] text: Option<String>,
        /// As YYYY-MM-DD.
        due: Option<String>,
    ) -> Result<Entry> {
        if status.is_none() && text.is_none() && due.is_none() {
            return Err(Error::invalid("Give a new status, text or due."));
        }
        due.as_deref().map(day).transpose()?;
        let journal = Journal::of(&property)?;
        state::transaction(|tx| {
            let old = tx.get::<Entry>(&numbered(&journal.latest(), id))?;
            let old = old.ok_or_else(|| no_entry(id))?;
            let new = Entry {
                status: status.unwrap_or(old.status),
                text: text.clone().unwrap_or(old.text),
                due: due.clone().or(old.due),
                ..old
            };
            journal.revise(tx, new)
        })
    }

    /// Lists the user's actions and notes for a property, oldest first.
    #[tool(reads)]
    fn list_entries(
        /// A name from list_properties.
        property: String,
        /// Only the entries that have this status.
        status: Option<Status>,
        /// The `next_after` of the page before.
        #[default(0)]
        after: u32,
    ) -> Result<Entries> {
        page(&Journal::of(&property)?.latest(), after, status, |entry| {
            entry.id
        })
    }

    /// Lists every revision of one action or note, oldest first.
    #[tool(reads)]
    fn entry_history(
        /// A name from list_properties.
        property: String,
        id: u32,
        /// The `next_after` of the page before.
        #[default(0)]
        after: u32,
    ) -> Result<Entries> {
        let history = Journal::of(&property)?.history(id);
        let page = page(&history, after, None, |entry| entry.revision)?;
        if page.entries.is_empty() && after == 0 {
            return Err(no_entry(id));
        }
        Ok(page)
    }
}
