//! From a path as a guest gives it to a checked one.

use std::sync::Arc;

use parking_lot::Mutex;

use super::descriptor::LastFound;
use super::disk::Entry;
use super::error::{Denial, ErrorCode, FileError, Intent, Result};
use super::flush::UnsyncedFolders;
use super::path::{self, Step};
use super::policy::{Ancestor, CheckedPath, Policy};
use super::quota::Quota;
use super::replace::NewFile;
use super::sqlite::Databases;

/// A guest's path, and the real path of the folder that it starts from.
#[derive(Clone, Copy)]
pub struct GuestPath<'a> {
    pub base: &'a str,
    pub path: &'a str,
}

impl GuestPath<'_> {
    pub fn must_be_folder(self) -> bool {
        self.path.ends_with('/') || self.path.ends_with("/.")
    }
}

/// What a call holds once it has named a path.
pub struct Filesystem {
    pub policy: Policy,
    pub quota: Arc<Quota>,
    pub new_file: Mutex<Option<NewFile>>,
    pub last_found: Mutex<Option<LastFound>>,
    pub unsynced: UnsyncedFolders,
    pub databases: Databases,
}

impl Filesystem {
    pub fn new(policy: Policy, quota: Quota) -> Self {
        Self {
            policy,
            quota: Arc::new(quota),
            new_file: Mutex::new(None),
            last_found: Mutex::new(None),
            unsynced: UnsyncedFolders::default(),
            databases: Databases::default(),
        }
    }

    /// Runs `act` on the real path of `place`. It has to fail with `Loop` if it meets a link.
    pub fn at<T>(
        &self,
        place: GuestPath<'_>,
        follow_last: bool,
        intent: Intent,
        act: impl Fn(CheckedPath) -> Result<T>,
    ) -> Result<T> {
        const MAX_PATH_BYTES: usize = 4096;

        self.last_found.lock().take();
        let GuestPath { base, path } = place;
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
    pub fn entry(&self, place: GuestPath<'_>, intent: Intent) -> Result<Entry> {
        self.at(place, false, intent, Entry::at)
    }

    /// Looks at nothing on the disk that the plugin may not see.
    pub fn resolve(&self, place: GuestPath<'_>, follow_last: bool) -> Result<String> {
        path::resolve(place.base, place.path, follow_last, |step| {
            let Ok(step) = self.policy.check(step.to_owned(), Intent::Look) else {
                return Ok(match self.policy.ancestor(step) {
                    Some(Ancestor::Folder) => Step::Plain,
                    Some(Ancestor::Link(target)) => Step::Link(target.to_owned()),
                    None => Step::Closed,
                });
            };
            match Entry::at(step).and_then(|entry| entry.read_link()) {
                Ok(target) => Ok(Step::Link(target)),
                Err(FileError::Code(
                    ErrorCode::Invalid | ErrorCode::NoEntry | ErrorCode::NotDirectory,
                )) => Ok(Step::Plain),
                Err(error) => Err(error),
            }
        })
    }

    /// The ancestor, and its path, if `error` is the denial of one.
    pub fn ancestor<'a>(&'a self, error: &'a FileError) -> Option<(&'a str, Ancestor<'a>)> {
        let FileError::Denied(denied) = error else {
            return None;
        };
        Some((&denied.path, self.policy.ancestor(&denied.path)?))
    }

    /// What the guest is told of `error`. A denial also goes into the call's log.
    pub fn report(&self, error: FileError) -> ErrorCode {
        match error {
            FileError::Code(code) => code,
            FileError::Denied(denied) => {
                let refusal = denied.refusal(&self.policy);
                match (denied.intent, denied.denial) {
                    // A plugin that can't replace a file may go on to write it in place.
                    (Intent::Look, _) | (_, Denial::OtherOwner) => {
                        self.quota.call_log.refused_lookup(refusal);
                    }
                    _ => self.quota.call_log.refused(refusal),
                }
                ErrorCode::Access
            }
        }
    }
}
