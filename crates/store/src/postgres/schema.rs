//! Brings the schema `cubby` to the format that this cubby knows.

use tokio_postgres::Client;

use crate::Result;
use crate::migrations::{self, Migrations};

const MIGRATIONS: Migrations = &[
    include_str!("migrations/1-entries.sql"),
    include_str!("migrations/2-buckets.sql"),
    include_str!("migrations/3-clock.sql"),
];

/// With two keys, it is apart from the named locks, which have one.
const LOCK: &str = "hashtext('cubby'), hashtext('migrations')";

/// After an error `client` may hold a lock, and must be dropped.
pub async fn migrate(client: &Client) -> Result<()> {
    if pending(client).await?.is_empty() {
        return Ok(());
    }
    // Not a transaction's lock: only a new transaction is sure to see the last holder's tables.
    let lock = format!("SELECT pg_advisory_lock({LOCK})");
    client.batch_execute(&lock).await?;
    let (scripts, format) = (pending(client).await?.concat(), MIGRATIONS.len());
    // Statements that are sent together are one transaction.
    let change = format!(
        "CREATE SCHEMA IF NOT EXISTS cubby;
         CREATE TABLE IF NOT EXISTS cubby.format AS SELECT 0 AS version;
         {scripts}
         UPDATE cubby.format SET version = {format};"
    );
    client.batch_execute(&change).await?;
    let unlock = format!("SELECT pg_advisory_unlock({LOCK})");
    Ok(client.batch_execute(&unlock).await?)
}

async fn pending(client: &Client) -> Result<Migrations> {
    let exists = "SELECT to_regclass('cubby.format') IS NOT NULL";
    let format: i32 = if client.query_one_scalar(exists, &[]).await? {
        let version = "SELECT version FROM cubby.format";
        client.query_one_scalar(version, &[]).await?
    } else {
        0
    };
    migrations::pending(MIGRATIONS, format.cast_unsigned(), "the database")
}
