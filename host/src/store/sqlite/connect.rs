//! Opens a database, and brings it to the format that this cubby knows.

use std::path::Path;
use std::thread;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::disk;
use crate::store::migrations::{self, Migrations};
use crate::store::{Error, Result};

/// The format is kept in SQLite's `user_version`.
pub fn connect(path: &Path, all: Migrations) -> Result<Connection> {
    let unavailable = |error| Error::at(path, &error);
    let failed = |error| Error::Unavailable(format!("{}: {error}", path.display()));
    // SQLite fails, and does not wait, where two processes switch a new file to WAL at once.
    let _setting_up = disk::lock(&path.with_extension("lock")).map_err(unavailable)?;
    if !path.exists() {
        // SQLite gives its other files the mode of this one. Once it exists it is SQLite's alone
        // to open: closing any handle of a file drops all of a process's POSIX locks on it.
        disk::open_private(path).map_err(unavailable)?;
    }
    let (mut db, format) = open(path).map_err(failed)?;
    let pending = migrations::pending(all, format, path.display())?;
    if !pending.is_empty() {
        migrate(&mut db, pending, all.len() as u32).map_err(failed)?;
    }
    Ok(db)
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
    db.query_one("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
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
