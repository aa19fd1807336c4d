//! Opens a database, and brings it to the format that this cubby knows.

use std::path::Path;
use std::thread;
use std::time::Duration;

use cubby_platform::disk;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::migrations::{self, Migrations};
use crate::{Error, Result};

const SMALLEST_PAGE: u64 = 512;

/// The format is kept in SQLite's `user_version`.
pub fn connect(path: &Path, all: Migrations) -> Result<Connection> {
    let unavailable = |error| Error::at(path, error);
    let failed = |error| Error::at(path, error);
    let _setting_up = disk::lock(&path.with_extension("lock")).map_err(unavailable)?;
    if is_absent(path) {
        create(path, all)?;
    }
    // SQLite would take an empty file for a new database, and delete its log.
    if !path
        .metadata()
        .is_ok_and(|file| file.len() >= SMALLEST_PAGE)
    {
        return Err(emptied(path));
    }
    let (mut db, format) = open(path).map_err(failed)?;
    if format == 0 {
        return Err(emptied(path));
    }
    let pending = migrations::pending(all, format, path.display())?;
    if !pending.is_empty() {
        migrate(&mut db, pending, all.len() as u32).map_err(failed)?;
    }
    Ok(db)
}

/// Whether no database was ever made at `path`, or all of it was deleted.
pub fn is_absent(path: &Path) -> bool {
    let log = path.with_extension("sqlite-wal");
    [path, &log]
        .iter()
        .all(|file| matches!(file.try_exists(), Ok(false)))
}

/// Under another name until it is whole, so that an empty file is always a damaged one. SQLite gives
/// its other files the mode of this one.
fn create(path: &Path, all: Migrations) -> Result<()> {
    let unavailable = |error| Error::at(path, error);
    let draft = disk::private_draft(path).map_err(unavailable)?;
    let fill = || {
        let mut db = Connection::open(draft.path())?;
        db.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")?;
        migrate(&mut db, all, all.len() as u32)?;
        db.query_one("PRAGMA journal_mode = WAL", [], |_| Ok(()))
    };
    fill().map_err(|error| Error::at(path, error))?;
    disk::put_in_place(draft, path).map_err(unavailable)
}

fn emptied(path: &Path) -> Error {
    Error::Unavailable(format!(
        "{0} has lost its content. Restore it from a backup or, to start again with nothing, \
         stop cubby and delete {0}*",
        path.display()
    ))
}

fn open(path: &Path) -> rusqlite::Result<(Connection, u32)> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags)?;
    db.busy_handler(Some(wait_for_other_process))?;
    // Otherwise a statement with `LIMIT ?` is compiled again for each value.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY;",
    )?;
    let format = db.query_one("PRAGMA user_version", [], |row| row.get(0))?;
    Ok((db, format))
}

fn migrate(db: &mut Connection, pending: Migrations, format: u32) -> rusqlite::Result<()> {
    let change = db.transaction()?;
    change.execute_batch(&pending.concat())?;
    change.pragma_update(None, "user_version", format)?;
    change.commit()
}

/// SQLite's own handler sleeps up to 100 ms at a time, and so starves behind a busy process.
fn wait_for_other_process(tries: i32) -> bool {
    thread::sleep(Duration::from_micros(fastrand::u64(500..1500)));
    tries < 30_000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_migration_runs_once_and_one_that_fails_changes_nothing() {
        const FIRST: &str = "CREATE TABLE t (n); INSERT INTO t VALUES (1);";
        const SECOND: &str = "UPDATE t SET n = n + 1;";
        let folder = tempfile::tempdir().unwrap();
        let n = |all: Migrations| -> Result<u32> {
            let db = connect(&folder.path().join("test.sqlite"), all)?;
            Ok(db.query_one("SELECT n FROM t", [], |row| row.get(0))?)
        };
        assert_eq!(n(&[FIRST]).unwrap(), 1);
        n(&[FIRST, SECOND, "nonsense"]).unwrap_err();
        assert_eq!(n(&[FIRST, SECOND]).unwrap(), 2);
        assert_eq!(n(&[FIRST, SECOND]).unwrap(), 2);
        let newer = n(&[FIRST]).unwrap_err().to_string();
        assert!(
            newer.ends_with("has format 2, and this cubby knows up to 1: upgrade cubby"),
            "{newer}"
        );
    }
}
