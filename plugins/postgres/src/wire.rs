//! Messages to and from the server.

use std::io::{Read, Write};

use bytes::BytesMut;
use cubby_sdk::{Error, Result, tcp::Stream};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::{
    backend::{ErrorResponseBody, Header, Message},
    frontend,
};

use crate::target::Target;

/// A result has its rows twice, as data and as text, and has to fit cubby's `result_size`.
pub const MAX_MIB: usize = 8;
pub const MAX_BYTES: usize = MAX_MIB << 20;

pub struct Wire {
    stream: Stream,
    /// Sent in one piece, when a reply is next wanted.
    pub outbox: BytesMut,
    inbox: BytesMut,
    chunk: Vec<u8>,
    /// Such as 16, once the server has said it.
    pub major_version: u32,
}

impl Wire {
    pub fn connect(target: &Target) -> Result<Self> {
        let mut stream = Stream::connect(&target.host, target.port)?;
        if target.tls {
            let mut request = BytesMut::new();
            frontend::ssl_request(&mut request);
            stream.write_all(&request)?;
            // One byte alone, so that nothing sent in the clear is later taken as sent over TLS.
            let mut answer = [0];
            stream.read_exact(&mut answer)?;
            if answer != *b"S" {
                return Err(Error::failed(
                    "The server does not offer TLS. If the network to it can be trusted, the user \
                     can add ?sslmode=disable to DATABASE_URL.",
                ));
            }
            stream = stream.start_tls()?;
        }
        Ok(Self {
            stream,
            outbox: BytesMut::new(),
            inbox: BytesMut::new(),
            chunk: vec![0; 64 << 10],
            major_version: 0,
        })
    }

    pub fn send(&mut self) -> Result<()> {
        if !self.outbox.is_empty() {
            self.stream.write_all(&self.outbox.split())?;
            self.stream.flush()?;
        }
        Ok(())
    }

    /// The next message that answers a request. The server's errors come as errors.
    pub fn receive(&mut self) -> Result<Message> {
        let too_long = || Error::failed(format!("The server's reply is over {MAX_MIB} MiB."));
        self.receive_unless_too_long()?.ok_or_else(too_long)
    }

    /// `None` for a message past [`MAX_BYTES`], which is left unread.
    pub fn receive_unless_too_long(&mut self) -> Result<Option<Message>> {
        self.send()?;
        loop {
            if Header::parse(&self.inbox)?.is_some_and(|header| header.len() as usize > MAX_BYTES) {
                return Ok(None);
            }
            match Message::parse(&mut self.inbox)? {
                None => match self.stream.read(&mut self.chunk)? {
                    0 => return Err(Error::failed("The server closed the connection.")),
                    count => self.inbox.extend_from_slice(&self.chunk[..count]),
                },
                Some(Message::ErrorResponse(error)) => return Err(Error::failed(report(&error)?)),
                Some(Message::ParameterStatus(status)) if status.name()? == "server_version" => {
                    let digits = status.value()?.split(|c: char| !c.is_ascii_digit()).next();
                    self.major_version = digits.unwrap_or_default().parse().unwrap_or(0);
                }
                Some(Message::ParameterStatus(_) | Message::NoticeResponse(_)) => {}
                Some(message) => return Ok(Some(message)),
            }
        }
    }

    /// Passes over the rest of an answer.
    pub fn skip_until_ready(&mut self) -> Result<()> {
        while !matches!(self.receive()?, Message::ReadyForQuery(_)) {}
        Ok(())
    }
}

pub fn report(error: &ErrorResponseBody) -> Result<String> {
    let fields: Vec<_> = error.fields().collect()?;
    let parts = [
        (b'M', "PostgreSQL says: ", ""),
        (b'C', " (SQLSTATE ", ")"),
        (b'P', ", at character ", ""),
        (b'D', "\nDetail: ", ""),
        (b'H', "\nHint: ", ""),
    ];
    let parts = parts.into_iter().filter_map(|(kind, before, after)| {
        let field = fields.iter().find(|field| field.type_() == kind)?;
        let text = String::from_utf8_lossy(field.value_bytes());
        Some(format!("{before}{text}{after}"))
    });
    Ok(parts.collect())
}
