//! The buckets of rate limits. They have a file of their own, so that a charge never waits for
//! the disk, nor for a commit that does.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use tokio::sync::Mutex;

use super::connect;
use crate::migrations::Migrations;
use crate::{Charge, Error, Result};

/// `paid_at` is when the debt is paid off, and `charged_at` when that was worked out. Both are in
/// nanoseconds since 1970.
const MIGRATIONS: Migrations = &[
    "CREATE TABLE buckets (name TEXT PRIMARY KEY, paid_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;",
    "ALTER TABLE buckets ADD COLUMN charged_at INTEGER NOT NULL DEFAULT 0;",
];

/// Buckets with no debt are deleted by one charge in this many.
const SWEEP_ONE_IN: u32 = 256;

pub struct Buckets {
    path: PathBuf,
    db: Arc<Mutex<Option<Connection>>>,
}

impl Buckets {
    pub fn new(path: PathBuf) -> Self {
        let db = Arc::default();
        Self { path, db }
    }

    pub async fn charge(&self, charges: Vec<Charge>) -> Result<Vec<Duration>> {
        let (mut db, path) = (self.db.clone().lock_owned().await, self.path.clone());
        let charged = tokio::task::spawn_blocking(move || match &mut *db {
            Some(db) => charge(db, &charges),
            none => charge(none.insert(open(&path)?), &charges),
        });
        charged.await.map_err(Error::of)?
    }
}

fn open(path: &Path) -> Result<Connection> {
    let db = connect(path, MIGRATIONS)?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    Ok(db)
}

fn charge(db: &mut Connection, charges: &[Charge]) -> Result<Vec<Duration>> {
    let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let now = now.unwrap_or_default().as_nanos() as i64;
    let (mut debts, mut clock_went_back) = (Vec::with_capacity(charges.len()), false);
    for charge in charges {
        let (paid_at, charged_at): (i64, i64) = change
            .prepare_cached("SELECT paid_at, charged_at FROM buckets WHERE name = ?")?
            .query_one([&charge.bucket], |row| row.try_into())
            .optional()?
            .unwrap_or_default();
        // A clock that was set back neither adds to a debt nor pays it off.
        let debt = (paid_at - now.max(charged_at)).clamp(0, charge.max_debt);
        clock_went_back |= paid_at > now + debt;
        debts.push(debt);
    }
    let wait = |(charge, debt): (&Charge, &i64)| {
        let excess = u64::try_from(debt + charge.price - charge.max_debt);
        Duration::from_nanos(excess.unwrap_or(0))
    };
    let waits = Vec::from_iter(charges.iter().zip(&debts).map(wait));
    let has_room = waits.iter().all(Duration::is_zero);
    if has_room || clock_went_back {
        for (charge, debt) in charges.iter().zip(debts) {
            let paid_at = now + debt + if has_room { charge.price } else { 0 };
            change
                .prepare_cached("REPLACE INTO buckets VALUES (?, ?, ?)")?
                .execute(params![charge.bucket, paid_at, now])?;
        }
        if fastrand::u32(..SWEEP_ONE_IN) == 0 {
            change.execute("DELETE FROM buckets WHERE paid_at <= ?", [now])?;
        }
        change.commit()?;
    }
    Ok(waits)
}
