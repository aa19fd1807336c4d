//! The `wasi:io` streams of an open file. They block, and so are always ready.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::convert;
use crate::files::error::{ErrorCode, FileError};
use crate::files::open_file::{MAX_TRANSFER, OpenFile, Position};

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
    fn from(error: FileError) -> Self {
        let code = match error {
            FileError::Code(code) => code,
            FileError::Denied(_) => ErrorCode::Access,
        };
        Self::LastOperationFailed(convert::error_code(code).into())
    }
}
