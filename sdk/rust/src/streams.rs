//! WASI's streams as `std::io` expects them.

use std::io::{self, Read};

use wasip2::io::{
    error::Error,
    streams::{InputStream, StreamError},
};

/// `explain` may know more about an error than its own text says.
pub fn read(
    stream: &InputStream,
    buffer: &mut [u8],
    explain: impl Fn(&Error) -> Option<String>,
) -> io::Result<usize> {
    loop {
        return match stream.blocking_read(buffer.len() as u64) {
            // To `Read`, no bytes would mean the end.
            Ok(bytes) if bytes.is_empty() && !buffer.is_empty() => continue,
            Ok(bytes) => bytes.as_slice().read(buffer),
            Err(StreamError::Closed) => Ok(0),
            Err(StreamError::LastOperationFailed(error)) => Err(io::Error::other(
                explain(&error).unwrap_or_else(|| error.to_debug_string()),
            )),
        };
    }
}
