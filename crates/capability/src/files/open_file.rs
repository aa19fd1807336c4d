//! An open regular file, and its streams. Reads and writes block: a call that has files
//! runs on a thread of its own.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use cubby_model::Refusal;
use parking_lot::Mutex;
use rustix::buffer::spare_capacity;
use rustix::fs::{self, OFlags};
use wasmtime_wasi::p2::bindings::filesystem::types::DescriptorFlags;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::fault::{ErrorCode, FileError, Result};
use super::meter::{Meter, Slot};
use super::policy::Checked;

/// The most that one read or write moves. It bounds the host's buffer, and the time for which
/// a call can't be interrupted.
pub const MAX_TRANSFER: usize = 1 << 20;

pub struct OpenFile {
    pub file: File,
    pub path: Checked,
    pub flags: DescriptorFlags,
    meter: Arc<Meter>,
    writing: Mutex<Writing>,
    _slot: Slot,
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
        path: Checked,
        flags: DescriptorFlags,
        size: u64,
        meter: Arc<Meter>,
        slot: Slot,
    ) -> Self {
        Self {
            file,
            path,
            flags,
            meter,
            writing: Mutex::new(Writing {
                end: size,
                appends: false,
                is_logged: false,
            }),
            _slot: slot,
        }
    }

    pub fn require(&self, flag: DescriptorFlags) -> Result<()> {
        if self.flags.contains(flag) {
            Ok(())
        } else {
            Err(ErrorCode::BadDescriptor.into())
        }
    }

    /// Up to `length` bytes, and none at the end of the file.
    pub fn read(&self, length: u64, offset: u64) -> Result<Vec<u8>> {
        self.require(DescriptorFlags::READ)?;
        let length = length.min(MAX_TRANSFER as u64) as usize;
        let mut bytes = Vec::with_capacity(length);
        if length > 0 {
            rustix::io::pread(&self.file, spare_capacity(&mut bytes), offset)?;
            bytes.truncate(length);
        }
        Ok(bytes)
    }

    pub fn write(&self, bytes: &[u8], position: Position) -> Result<()> {
        self.require(DescriptorFlags::WRITE)?;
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
            let flags = if appends {
                OFlags::APPEND
            } else {
                OFlags::empty()
            };
            fs::fcntl_setfl(&self.file, flags)?;
            writing.appends = appends;
        }
        let written = match position {
            Position::At(offset) => self.file.write_all_at(bytes, offset),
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
        self.meter.call_log.refused(Refusal::never(action, why));
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        self.require(DescriptorFlags::WRITE)?;
        let mut writing = self.writing.lock();
        self.spend(size.saturating_sub(writing.end), &mut writing)?;
        fs::ftruncate(&self.file, size)?;
        writing.end = size;
        Ok(())
    }

    fn spend(&self, bytes: u64, writing: &mut Writing) -> Result<()> {
        self.meter.spend(bytes, &self.path)?;
        if !std::mem::replace(&mut writing.is_logged, true) {
            self.meter.changed(&self.path);
        }
        Ok(())
    }
}

pub struct Reader {
    pub file: Arc<OpenFile>,
    pub offset: u64,
}

#[async_trait]
impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read(size as u64, self.offset)?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.offset += bytes.len() as u64;
        Ok(bytes.into())
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.read(size)
    }
}

#[async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

pub struct Writer {
    pub file: Arc<OpenFile>,
    pub position: Position,
}

#[async_trait]
impl OutputStream for Writer {
    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_TRANSFER)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > MAX_TRANSFER {
            return Err(StreamError::trap("wrote more than check-write allows"));
        }
        self.file.write(&bytes, self.position)?;
        if let Position::At(offset) = &mut self.position {
            *offset += bytes.len() as u64;
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write(bytes)
    }
}

#[async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

impl From<FileError> for StreamError {
    fn from(fault: FileError) -> Self {
        match fault {
            FileError::Code(code) => Self::LastOperationFailed(code.into()),
            FileError::Denied(_) => Self::LastOperationFailed(ErrorCode::Access.into()),
            FileError::Trap(trap) => Self::Trap(trap),
        }
    }
}
