//! From a path as a guest gives it to a checked one.

use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::fault::{Denial, ErrorCode, FileError, Intent, Result};
use super::flush::UnsyncedFolders;
use super::meter::Meter;
use super::path::{self, Step};
use super::policy::{Checked, Policy, Waypoint};
use super::replace::{Claim, Leftover};
use super::sieve::Sieve;
use super::sqlite::Databases;
use super::sys::Entry;

/// A guest's path, and the real path of the folder that it starts from.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub base: &'a str,
    pub path: &'a str,
}

impl Place<'_> {
    pub fn must_be_folder(self) -> bool {
        self.path.ends_with('/') || self.path.ends_with("/.")
    }
}

/// What a call holds once it has named a path.
pub struct Access {
    pub policy: Policy,
    pub meter: Arc<Meter>,
    pub claim: Mutex<Option<Claim>>,
    pub leftover: Mutex<Option<Leftover>>,
    pub unsynced: UnsyncedFolders,
    pub databases: Databases,
}

impl Access {
    pub fn new(policy: Policy, meter: Meter) -> Self {
        Self {
            policy,
            meter: Arc::new(meter),
            claim: Mutex::new(None),
            leftover: Mutex::new(None),
            unsynced: UnsyncedFolders::default(),
            databases: Databases::default(),
        }
    }

    /// Runs `act` on the real path of `place`. It has to fail with `loop` if it meets a link.
    pub fn at<T>(
        &self,
        place: Place<'_>,
        follow_last: bool,
        intent: Intent,
        act: impl Fn(Checked) -> Result<T>,
    ) -> Result<T> {
        const MAX_PATH_BYTES: usize = 4096;

        let Place { base, path } = place;
        if path.is_empty() {
            return Err(ErrorCode::NoEntry.into());
        } else if path.starts_with('/') {
            return Err(ErrorCode::NotPermitted.into());
        } else if base.len() + path.len() >= MAX_PATH_BYTES {
            return Err(ErrorCode::NameTooLong.into());
        }
        // Most paths are real already, and trying is cheaper than finding out.
        if !path::climbs(path)
            && let Ok(checked) = self.policy.check(path::join(base, path), intent)
        {
            match act(checked) {
                Err(FileError::Code(ErrorCode::Loop)) => {}
                done => return done,
            }
        }
        act(self
            .policy
            .check(self.resolve(place, follow_last)?, intent)?)
    }

    /// The entry at `place` itself, even if that is a link.
    pub fn entry(&self, place: Place<'_>, intent: Intent) -> Result<Entry> {
        self.at(place, false, intent, Entry::at)
    }

    /// Looks at nothing on the disk that the plugin may not see.
    pub fn resolve(&self, place: Place<'_>, follow_last: bool) -> Result<String> {
        path::resolve(place.base, place.path, follow_last, |step| {
            let Ok(step) = self.policy.check(step.to_owned(), Intent::Look) else {
                return Ok(match self.policy.waypoint(step) {
                    Some(Waypoint::Folder) => Step::Plain,
                    Some(Waypoint::Link(target)) => Step::Link(target.to_owned()),
                    None => Step::Closed,
                });
            };
            match Entry::at(step).and_then(|entry| entry.read_link()) {
                Ok(target) => Ok(Step::Link(target)),
                Err(FileError::Code(
                    ErrorCode::Invalid | ErrorCode::NoEntry | ErrorCode::NotDirectory,
                )) => Ok(Step::Plain),
                Err(fault) => Err(fault),
            }
        })
    }

    /// `name`, if a listing shows it. The model is told of what is left out.
    pub fn listed<'a>(&self, sieve: &mut Sieve, name: &'a CStr) -> Option<&'a str> {
        let withheld = match name.to_str() {
            Ok(name) => match sieve.check(&self.policy, name) {
                Ok(()) => return Some(name),
                Err(denied) if matches!(denied.denial, Denial::Secret | Denial::Hidden) => {
                    denied.path
                }
                // Not even the number of other callers' folders is for this one.
                Err(_) => return None,
            },
            Err(_) => format!("{}/{name:?}", sieve.folder),
        };
        self.meter.call_log.withheld(withheld);
        None
    }

    /// The waypoint, and its path, if `fault` is the denial of one.
    pub fn waypoint<'a>(&'a self, fault: &'a FileError) -> Option<(&'a str, Waypoint<'a>)> {
        let FileError::Denied(denied) = fault else {
            return None;
        };
        Some((&denied.path, self.policy.waypoint(&denied.path)?))
    }

    /// What the guest is told of `fault`. A denial also goes into the call's log.
    pub fn report(&self, fault: FileError) -> wasmtime::Result<ErrorCode> {
        match fault {
            FileError::Code(code) => Ok(code),
            FileError::Trap(trap) => Err(trap),
            FileError::Denied(denied) => {
                let refusal = denied.refusal(&self.policy);
                match (denied.intent, denied.denial) {
                    // A plugin that can't replace a file may go on to write it in place.
                    (Intent::Look, _) | (_, Denial::OtherOwner) => {
                        self.meter.call_log.refused_lookup(refusal);
                    }
                    _ => self.meter.call_log.refused(refusal),
                }
                Ok(ErrorCode::Access)
            }
        }
    }
}
