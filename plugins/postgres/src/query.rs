//! Runs a statement that a model wrote.

use cubby_sdk::{Error, Result, Value};
use postgres_protocol::message::backend::Message;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    session::{Session, cells},
    types::Type,
    wire::{MAX_BYTES, MAX_MIB},
};

#[derive(Serialize, JsonSchema)]
pub struct Rows {
    columns: Vec<Column>,
    /// Says why, if there are more rows than these.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<String>,
    /// Each has a value for each column, in their order.
    #[schemars(with = "Vec<Vec<Value>>")]
    rows: Vec<Box<RawValue>>,
}

#[derive(Serialize, JsonSchema)]
struct Column {
    name: String,
    r#type: String,
}

/// Why no more rows were read.
enum End {
    Whole,
    TooMany,
    TooLong,
}

pub fn run(
    session: &mut Session,
    sql: &str,
    params: &[Box<RawValue>],
    max_rows: usize,
) -> Result<Rows> {
    if session.wire.major_version < 16 {
        refuse_resets(sql)?;
    }
    let description = session.describe(sql)?;
    // A read-only transaction allows some of these, such as COPY TO a file and PREPARE TRANSACTION.
    let Some(columns) = description.columns else {
        return Err(Error::invalid(
            "This tool only reads. The statement returns no rows, so it was not run.",
        ));
    };
    let (wanted, given) = (description.parameters.len(), params.len());
    if wanted != given {
        return Err(Error::invalid(format!(
            "The statement has {wanted} placeholders, and params has {given} values."
        )));
    }
    let (names, oids): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let mut parameters = Type::look_up(session, &[description.parameters, oids].concat())?;
    let types = parameters.split_off(wanted);
    let values = parameters
        .iter()
        .zip(params)
        .map(|(kind, json)| kind.text_of(json));

    session.start(
        sql,
        &values.collect::<Result<Vec<_>>>()?,
        i32::try_from(max_rows + 1)?,
    )?;
    let (rows, end) = read_rows(session, &types, max_rows)?;
    let truncated = match end {
        End::Whole => {
            refuse_changes(session)?;
            None
        }
        End::TooMany => {
            session.wire.skip_until_ready()?;
            refuse_changes(session)?;
            Some(format!(
                "There are more than {max_rows} rows. Raise max_rows, or use OFFSET."
            ))
        }
        // The server takes no question before the rest is read, which may be gigabytes.
        End::TooLong => Some(format!(
            "More rows would pass {MAX_MIB} MiB. Select less, or use OFFSET. \
             If the statement began to write, that was rolled back."
        )),
    };
    let column = |(name, kind): (String, Type)| Column {
        name,
        r#type: kind.name,
    };
    Ok(Rows {
        columns: names.into_iter().zip(types).map(column).collect(),
        truncated,
        rows,
    })
}

fn read_rows(
    session: &mut Session,
    types: &[Type],
    max_rows: usize,
) -> Result<(Vec<Box<RawValue>>, End)> {
    let (mut rows, mut bytes) = (Vec::new(), 0);
    let end = loop {
        match session.wire.receive_unless_too_long()? {
            Some(Message::DataRow(_)) if rows.len() == max_rows => break End::TooMany,
            Some(Message::DataRow(row)) => {
                let values = types
                    .iter()
                    .zip(cells(&row)?)
                    .map(|(kind, text)| kind.json_of(text));
                let row = to_raw_value(&values.collect::<Vec<_>>())?;
                bytes += row.get().len();
                if bytes > MAX_BYTES {
                    break End::TooLong;
                }
                rows.push(row);
            }
            Some(Message::ReadyForQuery(_)) => break End::Whole,
            Some(_) => {}
            None => break End::TooLong,
        }
    };
    Ok((rows, end))
}

/// A read-only transaction lets a few changes through, such as `lo_create` before PostgreSQL 16.
/// They are rolled back, so the result must not read as if they were made.
fn refuse_changes(session: &mut Session) -> Result<()> {
    let sql = "SELECT to_json(txid_current_if_assigned() IS NULL)";
    match session.fetch(sql, &[])?[..] {
        [true] => Ok(()),
        _ => Err(Error::invalid(
            "This tool only reads. The statement began to write, and was rolled back.",
        )),
    }
}

/// Before 16, PostgreSQL lets a statement reset `transaction_read_only`. What it then wrote would be
/// rolled back, except to a sequence. These are the built-in ways to reset it, or to hide that.
pub fn refuse_resets(sql: &str) -> Result<()> {
    const FUNCTIONS: [&str; 5] = [
        "set_config",
        "query_to_xml",
        "query_to_xml_and_xmlschema",
        "ts_stat",
        "ts_rewrite",
    ];
    let sql = sql.to_ascii_lowercase();
    let words = || sql.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let has = |word: &str| words().any(|own| own == word);
    let found = (FUNCTIONS.into_iter().find(|name| has(name)))
        .or((has("update") && has("pg_settings")).then_some("UPDATE pg_settings"))
        .or(sql.contains("u&\"").then_some("U&\"…\""));
    found.map_or(Ok(()), |what| {
        Err(Error::invalid(format!(
            "This tool only reads. Before PostgreSQL 16, {what} can lift that, so it is refused. \
             If it is only text to search for, pass it in params."
        )))
    })
}
