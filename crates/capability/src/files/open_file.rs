//! An open regular file. Reads and writes block: a call that has files runs on the blocking pool.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;

use cubby_model::Refusal;
use cubby_platform::fs::{self, OpenOptions};
use parking_lot::Mutex;

use super::error::{ErrorCode, Result};
use super::policy::CheckedPath;
use super::quota::{Permit, Quota};

/// The most that one read or write moves. It bounds the host's buffer, and the time for which
/// a call can't be interrupted.
pub const MAX_TRANSFER: usize = 1 << 20;

pub struct OpenFile {
    pub file: File,
    pub path: CheckedPath,
    pub options: OpenOptions,
    quota: Arc<Quota>,
    writing: Mutex<Writing>,
    _permit: Permit,
}

struct Writing {
    /// The size of the file, as far as this handle knows.
    end: u64,
    appends: bool,
    is_logged: bool,
}

/// Where a write goes.
#[derive(Clone, Copy)]
pub enum Position {
    At(u64),
    End,
}

impl OpenFile {
    pub fn new(
        file: File,
        path: CheckedPath,
        options: OpenOptions,
        size: u64,
        quota: Arc<Quota>,
        permit: Permit,
    ) -> Self {
        Self {
            file,
            path,
            options,
            quota,
            writing: Mutex::new(Writing {
                end: size,
                appends: false,
                is_logged: false,
            }),
            _permit: permit,
        }
    }

    pub fn check_readable(&self) -> Result<()> {
        require(self.options.reads())
    }

    pub fn check_writable(&self) -> Result<()> {
        require(self.options.write)
    }

    /// Up to `length` bytes, and none at the end of the file.
    pub fn read(&self, length: u64, offset: u64) -> Result<Vec<u8>> {
        self.check_readable()?;
        let length = length.min(MAX_TRANSFER as u64) as usize;
        Ok(fs::read_at(&self.file, length, offset)?)
    }

    pub fn write(&self, bytes: &[u8], position: Position) -> Result<()> {
        self.check_writable()?;
        if bytes.is_empty() {
            return Ok(());
        }
        let mut writing = self.writing.lock();
        let (offset, appends) = match position {
            Position::At(offset) => (offset, false),
            Position::End => (writing.end, true),
        };
        // A hole is as long as any other part for whoever copies the file.
        let hole = offset.saturating_sub(writing.end);
        let length = bytes.len() as u64;
        self.spend(hole.saturating_add(length), &mut writing)?;
        // WASI chooses by the stream, Unix by the handle. Only its appends are atomic.
        if writing.appends != appends {
            fs::set_append(&self.file, appends)?;
            writing.appends = appends;
        }
        let written = match position {
            Position::At(offset) => fs::write_all_at(&self.file, bytes, offset),
            Position::End => (&self.file).write_all(bytes),
        };
        written.inspect_err(|error| self.explain(error))?;
        writing.end = writing.end.max(offset.saturating_add(length));
        Ok(())
    }

    /// A guest's libc reports every failed write as an I/O error, so the model is told the cause.
    fn explain(&self, error: &io::Error) {
        let why = match error.kind() {
            ErrorKind::StorageFull => "The disk is full.",
            ErrorKind::QuotaExceeded => "The user's disk quota is used up.",
            ErrorKind::FileTooLarge => "The system allows no larger file.",
            _ => return,
        };
        let action = format!("write more to {}", self.path.as_str());
        self.quota.call_log.refused(Refusal::never(action, why));
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        self.check_writable()?;
        let mut writing = self.writing.lock();
        self.spend(size.saturating_sub(writing.end), &mut writing)?;
        fs::set_size(&self.file, size)?;
        writing.end = size;
        Ok(())
    }

    fn spend(&self, bytes: u64, writing: &mut Writing) -> Result<()> {
        self.quota.spend(bytes, &self.path)?;
        if !std::mem::replace(&mut writing.is_logged, true) {
            self.quota.changed(&self.path);
        }
        Ok(())
    }
}

fn require(is_open_for_it: bool) -> Result<()> {
    Ok(is_open_for_it
        .then_some(())
        .ok_or(ErrorCode::BadDescriptor)?)
}
