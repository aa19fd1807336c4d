//! A read-only transaction that is never committed.
//!
//! Statements go by the extended protocol, in which the server takes only one at a time.

use std::env;

use cubby_sdk::{Error, Result};
use fallible_iterator::FallibleIterator;
use postgres_protocol::{
    IsNull, Oid,
    escape::escape_literal,
    message::{
        backend::{DataRowBody, Message},
        frontend,
    },
};
use serde::de::DeserializeOwned;

use crate::{login, target::Target, wire::Wire};

/// Below cubby's `timeout`, so that the server ends the work and says why.
const DEFAULT_TIMEOUT: &str = "20s";

pub struct Session {
    pub wire: Wire,
}

/// What the server makes of a statement, before it runs.
#[derive(Default)]
pub struct Description {
    pub parameters: Vec<Oid>,
    /// `None` if it returns no rows.
    pub columns: Option<Vec<(String, Oid)>>,
}

impl Session {
    pub fn open() -> Result<Self> {
        let url =
            env::var("DATABASE_URL").map_err(|_| Error::failed("DATABASE_URL is not set."))?;
        let target: Target = url.parse()?;
        let mut wire = Wire::connect(&target)?;
        login::sign_in(&mut wire, &target)?;

        let timeout = env::var("STATEMENT_TIMEOUT");
        let timeout = escape_literal(timeout.as_deref().unwrap_or(DEFAULT_TIMEOUT));
        // After a first SELECT, the server refuses to make the transaction writable.
        // A shorter timeout that the role has already is kept.
        let begin = format!(
            "START TRANSACTION READ ONLY;
             SET LOCAL DateStyle = ISO;
             SET LOCAL IntervalStyle = iso_8601;
             SET LOCAL bytea_output = hex;
             SET LOCAL extra_float_digits = 3;
             SELECT set_config('statement_timeout', {timeout}, true)
             WHERE current_setting('statement_timeout')::interval NOT BETWEEN '1ms' AND {timeout}"
        );
        frontend::query(&begin, &mut wire.outbox)?;
        wire.skip_until_ready()?;
        Ok(Self { wire })
    }

    pub fn describe(&mut self, sql: &str) -> Result<Description> {
        let outbox = &mut self.wire.outbox;
        frontend::parse("", sql, [], outbox)?;
        frontend::describe(b'S', "", outbox)?;
        frontend::sync(outbox);
        let mut description = Description::default();
        loop {
            match self.wire.receive()? {
                Message::ParameterDescription(body) => {
                    description.parameters = body.parameters().collect()?;
                }
                Message::RowDescription(body) => {
                    let columns = body
                        .fields()
                        .map(|it| Ok((it.name().to_owned(), it.type_oid())));
                    description.columns = Some(columns.collect()?);
                }
                Message::ReadyForQuery(_) => return Ok(description),
                _ => {}
            }
        }
    }

    /// Asks for up to `max_rows` rows, or with 0 for all. Values go both ways as text.
    pub fn start(&mut self, sql: &str, values: &[Option<String>], max_rows: i32) -> Result<()> {
        let outbox = &mut self.wire.outbox;
        frontend::parse("", sql, [], outbox)?;
        let write = |value: &Option<String>, to: &mut bytes::BytesMut| {
            to.extend_from_slice(value.as_deref().unwrap_or_default().as_bytes());
            Ok(if value.is_some() {
                IsNull::No
            } else {
                IsNull::Yes
            })
        };
        frontend::bind("", "", [], values, write, [], outbox)
            .map_err(|_| Error::invalid("There are too many params."))?;
        frontend::execute("", max_rows, outbox)?;
        frontend::sync(outbox);
        Ok(())
    }

    /// Runs one of the plugin's own statements, each of whose rows is one JSON value.
    pub fn fetch<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        values: &[Option<String>],
    ) -> Result<Vec<T>> {
        self.start(sql, values, 0)?;
        let mut rows = Vec::new();
        loop {
            match self.wire.receive()? {
                Message::DataRow(row) => {
                    let json = cells(&row)?.pop().flatten();
                    rows.push(serde_json::from_str(json.unwrap_or("null"))?);
                }
                Message::ReadyForQuery(_) => return Ok(rows),
                _ => {}
            }
        }
    }
}

impl Drop for Session {
    /// The server rolls back whether or not this arrives. Without it, it also logs a complaint.
    fn drop(&mut self) {
        self.wire.outbox.clear();
        frontend::terminate(&mut self.wire.outbox);
        let _ = self.wire.send();
    }
}

pub fn cells(row: &DataRowBody) -> Result<Vec<Option<&str>>> {
    let text = |range| str::from_utf8(&row.buffer()[range]);
    let ranges = row.ranges().iterator();
    ranges
        .map(|range| Ok(range?.map(text).transpose()?))
        .collect()
}
