//! The one thread of a process that writes. Changes that arrive while it waits for the disk
//! share the next transaction, and so its one sync.

use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};
use std::{io, iter, thread};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use tokio::sync::oneshot;

use super::{MIGRATIONS, connect, millis, now};
use crate::{Commit, Error, Result, Space};

const MAX_CHANGES_PER_TRANSACTION: usize = 256;

/// Counted for each entry, so that a quota bounds the disk space of tiny ones too.
const ROW_UPKEEP: usize = 64;

/// How many expired entries a transaction removes, beyond one for each key that it writes.
const SWEEP: usize = 64;

pub enum Change {
    Commit(Space, Commit),
    Erase(String),
}

struct Job {
    change: Change,
    done: oneshot::Sender<Result<()>>,
}

pub struct Writer {
    path: PathBuf,
    jobs: OnceLock<io::Result<mpsc::Sender<Job>>>,
}

impl Writer {
    pub fn new(path: PathBuf) -> Self {
        let jobs = OnceLock::new();
        Self { path, jobs }
    }

    pub async fn make(&self, change: Change) -> Result<()> {
        let stopped = || Error::Unavailable("its writer has stopped".to_owned());
        let jobs = self.jobs.get_or_init(|| self.start());
        let jobs = jobs
            .as_ref()
            .map_err(|error| Error::at(&self.path, error))?;
        let (done, outcome) = oneshot::channel();
        jobs.send(Job { change, done }).map_err(|_| stopped())?;
        outcome.await.map_err(|_| stopped())?
    }

    fn start(&self) -> io::Result<mpsc::Sender<Job>> {
        let (sender, jobs) = mpsc::channel();
        let path = self.path.clone();
        let thread = thread::Builder::new().name("cubby-store".to_owned());
        thread.spawn(move || work(&path, &jobs))?;
        Ok(sender)
    }
}

fn work(path: &Path, jobs: &mpsc::Receiver<Job>) {
    let mut db = None;
    for first in jobs {
        let batch: Vec<_> = iter::once(first)
            .chain(jobs.try_iter())
            .take(MAX_CHANGES_PER_TRANSACTION)
            .collect();
        let outcomes = match &mut db {
            Some(db) => transact(db, &batch),
            None => connect(path, MIGRATIONS).and_then(|new| transact(db.insert(new), &batch)),
        };
        let outcomes = outcomes.unwrap_or_else(|error| vec![Err(error); batch.len()]);
        for (job, outcome) in batch.into_iter().zip(outcomes) {
            // Its caller may have been cancelled.
            let _ = job.done.send(outcome);
        }
    }
}

/// Gives each change's own outcome, or the error that undid them all.
fn transact(db: &mut Connection, batch: &[Job]) -> Result<Vec<Result<()>>> {
    let mut transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    sweep(&transaction, batch)?;
    let mut outcomes = Vec::with_capacity(batch.len());
    for job in batch {
        let savepoint = transaction.savepoint()?;
        let outcome = match &job.change {
            Change::Commit(space, commit) => apply(&savepoint, space, commit),
            Change::Erase(owner) => erase(&savepoint, owner),
        };
        match outcome {
            Ok(()) => savepoint.commit()?,
            Err(Error::Conflict | Error::OverQuota) => savepoint.finish()?,
            // After a full disk or an I/O error, SQLite may have rolled back everything.
            Err(error @ Error::Unavailable(_)) => return Err(error),
        }
        outcomes.push(outcome);
    }
    transaction.commit()?;
    Ok(outcomes)
}

fn sweep(db: &Connection, batch: &[Job]) -> Result<()> {
    let writes = batch.iter().map(|job| match &job.change {
        Change::Commit(_, commit) => commit.writes.len(),
        Change::Erase(_) => 0,
    });
    db.prepare_cached(
        "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE expires <= ? LIMIT ?)",
    )?
    .execute([now(), (SWEEP + writes.sum::<usize>()) as i64])?;
    Ok(())
}

fn erase(db: &Connection, owner: &str) -> Result<()> {
    db.execute("DELETE FROM entries WHERE owner = ?", [owner])?;
    Ok(())
}

fn apply(db: &Connection, space: &Space, commit: &Commit) -> Result<()> {
    commit.check_precondition()?;
    for (key, expected) in &commit.checks {
        if version(db, space, key)? != *expected {
            return Err(Error::Conflict);
        }
    }
    if commit.writes.is_empty() {
        return Ok(());
    }
    let before = usage(db, space)?;
    write(db, space, commit)?;
    let after = usage(db, space)?;
    // A space that is over a lowered quota can still shrink.
    if after > before && commit.quota.is_some_and(|quota| after > quota) {
        return Err(Error::OverQuota);
    }
    Ok(())
}

fn write(db: &Connection, Space { owner, scope }: &Space, commit: &Commit) -> Result<()> {
    let version: i64 = db
        .prepare_cached("UPDATE clock SET version = version + 1 RETURNING version")?
        .query_one([], |row| row.get(0))?;
    let expires = commit.expires.map(millis);
    let mut delete =
        db.prepare_cached("DELETE FROM entries WHERE owner = ? AND scope = ? AND key = ?")?;
    let mut set = db.prepare_cached(
        "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET version = ?4, expires = ?5, size = ?6, value = ?7",
    )?;
    for (key, value) in &commit.writes {
        match value {
            Some(value) => {
                let size = (key.len() + value.len() + ROW_UPKEEP) as i64;
                set.execute(params![owner, scope, key, version, expires, size, value])?
            }
            None => delete.execute([owner, scope, key])?,
        };
    }
    Ok(())
}

fn version(db: &Connection, space: &Space, key: &str) -> Result<Option<u64>> {
    let mut select = db.prepare_cached(
        "SELECT version FROM entries
         WHERE owner = ? AND scope = ? AND key = ? AND (expires IS NULL OR expires > ?)",
    )?;
    let row = select.query_one(params![space.owner, space.scope, key, now()], |row| {
        row.get(0)
    });
    Ok(row.optional()?.map(i64::cast_unsigned))
}

fn usage(db: &Connection, space: &Space) -> Result<u64> {
    let mut select = db.prepare_cached("SELECT size FROM usage WHERE owner = ? AND scope = ?")?;
    let row = select.query_one([&space.owner, &space.scope], |row| row.get(0));
    Ok(row.optional()?.map_or(0, i64::cast_unsigned))
}
