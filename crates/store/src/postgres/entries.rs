//! Reads and commits. Each is one statement, and so one round trip.

use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::connection::{Connection, TIMEOUT};
use crate::{Commit, Entry, Error, Result, Space, hash_of};

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

pub async fn get(db: &Arc<Connection>, space: &Space, key: &str) -> Result<Option<Entry>> {
    let id = hash_of(&space.owner, &space.scope);
    let parameters: Parameters = &[&id.as_ref(), &key.as_bytes()];
    let row = db.client.query_opt(&db.statements.get, parameters);
    db.wait(TIMEOUT, row).await?.map(entry).transpose()
}

pub async fn scan(
    db: &Arc<Connection>,
    space: &Space,
    prefix: &str,
    first: &str,
    limit: u32,
    max_bytes: u64,
) -> Result<Vec<Entry>> {
    // No text has this byte, so it is past every key with the prefix.
    let end = [prefix.as_bytes(), &[0xff]].concat();
    let id = hash_of(&space.owner, &space.scope);
    let (limit, max_bytes) = (i64::from(limit), signed(max_bytes));
    let parameters: Parameters = &[&id.as_ref(), &first.as_bytes(), &end, &limit, &max_bytes];
    let rows = db.client.query(&db.statements.scan, parameters);
    let rows = db.wait(TIMEOUT, rows).await?;
    rows.into_iter().map(entry).collect()
}

pub async fn commit(db: &Arc<Connection>, space: &Space, commit: &Commit) -> Result<()> {
    let checks = commit.checks.iter();
    let (checked, versions): (Vec<_>, Vec<_>) = checks
        .map(|(key, version)| (key.as_bytes(), version.map(u64::cast_signed)))
        .unzip();
    let writes = commit.writes.iter();
    let (keys, values): (Vec<_>, Vec<_>) = writes
        .map(|(key, value)| (key.as_bytes(), value.as_deref()))
        .unzip();
    // A millisecond more for each key, and a second for each megabyte.
    let bytes: usize = values.iter().flatten().map(|value| value.len()).sum();
    let limit = TIMEOUT + Duration::from_millis((keys.len() + bytes / 1000) as u64);
    let id = hash_of(&space.owner, &space.scope);
    let parameters: Parameters = &[
        &id.as_ref(),
        &space.owner,
        &space.scope.as_bytes(),
        &checked,
        &versions,
        &keys,
        &values,
        &commit.expires,
        &commit.quota.map(signed),
    ];
    commit.check_precondition()?;
    let outcome = db.client.query_one(&db.statements.commit, parameters);
    match db.wait(limit, outcome).await?.try_get(0)? {
        "done" => Ok(()),
        "conflict" => Err(Error::Conflict),
        _ => Err(Error::OverQuota),
    }
}

fn entry(row: Row) -> Result<Entry> {
    Ok(Entry {
        key: String::from_utf8(row.try_get(0)?).map_err(Error::of)?,
        value: row.try_get(1)?,
        version: row.try_get::<_, i64>(2)?.cast_unsigned(),
    })
}

fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}
