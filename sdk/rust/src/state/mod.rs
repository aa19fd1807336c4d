//! Durable storage, private to this plugin and, by default, to the caller.
//!
//! Values are JSON, or bytes through the `_bytes` functions. Calls run in parallel, so change a
//! value that you have read inside a [`transaction`].

mod transaction;

use serde::{Serialize, de::DeserializeOwned};
pub use transaction::{Transaction, transaction};

pub use crate::bindings::state::Entry;
use crate::{
    Error, Explain, Result,
    bindings::state::{Error as Refusal, Write},
    host::state as host,
};

pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    entry(key)?.map(|entry| entry.json()).transpose()
}

pub fn get_bytes(key: &str) -> Result<Option<Vec<u8>>> {
    Ok(entry(key)?.map(|entry| entry.value))
}

pub fn set(key: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
    set_bytes(key, serde_json::to_vec(value)?)
}

pub fn set_bytes(key: &str, value: impl Into<Vec<u8>>) -> Result<()> {
    write(key, Some(value.into()))
}

/// Deletes `key`, if it exists.
pub fn delete(key: &str) -> Result<()> {
    write(key, None)
}

/// The entries whose keys begin with `prefix`, in byte order. They are fetched as they are needed.
pub fn scan(prefix: &str) -> Scan {
    Scan {
        prefix: prefix.to_owned(),
        after: None,
        page: Vec::new().into_iter(),
        page_size: FIRST_PAGE,
        ended: false,
    }
}

/// Waits until no other call of this plugin, in any process, holds `name`, and holds it until this
/// call ends. For what a transaction can't guard, such as a file.
pub fn lock(name: &str) -> Result<()> {
    host::lock(name).map_err(refused)
}

impl Entry {
    /// The value, read as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&self.key, &self.value)
    }
}

// Pages grow, so that a look at the first few entries is cheap and so is a walk over all of them.
const FIRST_PAGE: u32 = 64;
const LARGEST_PAGE: u32 = 4096;

/// The iterator of [`scan`].
#[derive(Debug)]
pub struct Scan {
    prefix: String,
    after: Option<String>,
    page: std::vec::IntoIter<Entry>,
    page_size: u32,
    ended: bool,
}

impl Scan {
    /// Starts at the first key past `key`.
    #[must_use]
    pub fn after(mut self, key: impl Into<String>) -> Self {
        self.after = Some(key.into());
        self
    }
}

impl Iterator for Scan {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        if self.page.len() == 0 && !self.ended {
            let page = host::scan(&self.prefix, self.after.as_deref(), self.page_size);
            // A short page is not the end: the host may hold one to a size in bytes.
            self.after = page
                .as_ref()
                .ok()
                .and_then(|page| Some(page.last()?.key.clone()));
            self.ended = self.after.is_none();
            self.page_size = LARGEST_PAGE.min(self.page_size * 4);
            match page {
                Ok(page) => self.page = page.into_iter(),
                Err(refusal) => return Some(Err(refused(refusal))),
            }
        }
        self.page.next().map(Ok)
    }
}

fn entry(key: &str) -> Result<Option<Entry>> {
    host::get(key).map_err(refused)
}

fn write(key: &str, value: Option<Vec<u8>>) -> Result<()> {
    host::commit(
        &[],
        &[Write {
            key: key.to_owned(),
            value,
        }],
    )
    .map_err(refused)
}

fn decode<T: DeserializeOwned>(key: &str, value: &[u8]) -> Result<T> {
    serde_json::from_slice(value).explain(format_args!("the state under `{key}` can't be read"))
}

fn refused(refusal: Refusal) -> Error {
    Error::failed(match refusal {
        Refusal::Conflict => "Another call changed the plugin's state. Try again.".into(),
        Refusal::OverQuota => {
            "The plugin's state is full. Delete some of it, or have the user raise its limit."
                .into()
        }
        Refusal::ReadOnly => "This call may only read the plugin's state.".into(),
        Refusal::Unavailable(why) => format!("The plugin's state is unavailable: {why}"),
    })
}
