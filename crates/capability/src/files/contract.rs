//! The functions of `cubby:plugin/files`.

use super::Files;
use super::access::Place;
use super::fault::{ErrorCode, Result};
use super::listing::list;
use crate::bindings::cubby::plugin::files::{Error, Listing};

/// The outer error traps; the inner one goes to the plugin.
type HostResult<T> = wasmtime::Result<std::result::Result<T, Error>>;

impl Files {
    /// It traps once the entries take more than the plugin's own `memory`.
    pub async fn list_folder(
        &self,
        path: &str,
        with_sizes: bool,
        memory: u64,
    ) -> HostResult<Listing> {
        let listing = list(self.access(), from_root(path), with_sizes, memory);
        self.reply(listing.await)
    }

    pub fn real_path(&self, path: &str) -> HostResult<String> {
        self.reply(self.access().real_path(from_root(path)))
    }

    fn reply<T>(&self, outcome: Result<T>) -> HostResult<T> {
        let fault = match outcome {
            Ok(value) => return Ok(Ok(value)),
            Err(fault) => fault,
        };
        Ok(Err(match self.access().report(fault)? {
            ErrorCode::NoEntry => Error::NotFound,
            ErrorCode::NotDirectory => Error::NotAFolder,
            ErrorCode::Access | ErrorCode::NotPermitted => Error::Denied,
            ErrorCode::Loop => Error::Other("Too many levels of symbolic links".to_owned()),
            other => Error::Other(other.name().to_owned()),
        }))
    }
}

fn from_root(path: &str) -> Place<'_> {
    let path = match path.trim_start_matches('/') {
        "" if !path.is_empty() => ".",
        relative => relative,
    };
    Place { base: "/", path }
}
