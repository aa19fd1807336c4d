//! What a server answers.

use std::{
    fmt,
    io::{self, Read},
};

use serde::de::DeserializeOwned;

use crate::{Error, Explain, Result};

/// A response whose body is still to come. Read it as a stream, or whole.
pub struct Response {
    pub status: u16,
    /// Where the redirects ended.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub(super) body: Box<dyn Read>,
}

impl Response {
    /// A response for a test's handler to return.
    pub fn new(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            url: String::new(),
            headers: headers
                .iter()
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            body: Box::new(io::Cursor::new(body.into())),
        }
    }

    /// The first header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .headers
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// Makes a status of 400 or more an error that quotes the start of the body.
    pub fn error_for_status(self) -> Result<Self> {
        const QUOTED_BYTES: u64 = 500;
        if self.status < 400 {
            return Ok(self);
        }
        let (status, mut start) = (self.status, Vec::new());
        // The status is the news, even if the body breaks off.
        self.take(QUOTED_BYTES).read_to_end(&mut start).ok();
        let message = format!(
            "The server answered with status {status}. {}",
            String::from_utf8_lossy(&start)
        );
        Err(Error::failed(message.trim_end()))
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)
            .explain("the response broke off")?;
        Ok(bytes)
    }

    /// The body, which has to be UTF-8.
    pub fn text(self) -> Result<String> {
        String::from_utf8(self.bytes()?).explain("the response is not UTF-8")
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_slice(&self.bytes()?)
            .explain("the response is not the JSON that was expected")
    }

    /// Where it redirects to, if it does.
    pub fn redirect(&self) -> Option<&str> {
        self.header("location")
            .filter(|_| matches!(self.status, 301..=303 | 307 | 308))
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.body.read(buffer)
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("status", &self.status)
            .field("headers", &self.headers)
            .finish_non_exhaustive()
    }
}
