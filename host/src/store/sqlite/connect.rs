//! Opens the database, and sets it up the first time.

use std::path::Path;
use std::thread;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::disk;
use crate::store::{Error, Result};

/// The version of `tables.sql`, kept in SQLite's `user_version`.
const FORMAT: i32 = 1;

pub fn connect(path: &Path) -> Result<Connection> {
    let unavailable = |error| Error::at(path, &error);
    // SQLite fails, and does not wait, where two processes switch a new file to WAL at once.
    let _setting_up = disk::lock(&path.with_extension("lock")).map_err(unavailable)?;
    if !path.exists() {
        // SQLite gives its other files the mode of this one. Once it exists it is SQLite's alone
        // to open: closing any handle of a file drops all of a process's POSIX locks on it.
        disk::open_private(path).map_err(unavailable)?;
    }
    let (db, format) =
        open(path).map_err(|error| Error::Unavailable(format!("{}: {error}", path.display())))?;
    if format > FORMAT {
        return Err(Error::Unavailable(format!(
            "{} has format {format}, and this cubby knows up to {FORMAT}: upgrade cubby",
            path.display()
        )));
    }
    Ok(db)
}

fn open(path: &Path) -> rusqlite::Result<(Connection, i32)> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags)?;
    db.busy_handler(Some(wait_for_other_process))?;
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216;")?;
    let format = db.query_one("PRAGMA user_version", [], |row| row.get(0))?;
    if format == 0 {
        db.query_one("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
        let setup = db.transaction()?;
        setup.execute_batch(include_str!("tables.sql"))?;
        setup.pragma_update(None, "user_version", FORMAT)?;
        setup.commit()?;
    }
    Ok((db, format))
}

/// SQLite's own handler sleeps up to 100 ms at a time, and so starves behind a busy process.
fn wait_for_other_process(tries: i32) -> bool {
    thread::sleep(Duration::from_micros(fastrand::u64(500..1500)));
    tries < 30_000
}
