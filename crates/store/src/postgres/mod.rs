//! The store in a PostgreSQL database, which replicas share.

pub mod address;
mod connection;
mod entries;
mod locks;
mod schema;
mod session;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use cubby_config::{Home, Template};
use cubby_support::executor;
use deadpool::managed::{Object, Pool, PoolError};
use tokio::sync::broadcast;
use tokio_util::task::AbortOnDropHandle;

use self::connection::{Connector, TIMEOUT, with_timeout};
use self::locks::Locks;
use self::session::Session;
use super::{Charge, Commit, Entry, Error, Lock, Notice, Result, Space, Store, first_key};

/// Beside the session's.
const CONNECTIONS: usize = 10;
/// An owner may have gigabytes.
const ERASE_TIMEOUT: Duration = Duration::from_mins(10);

pub struct Postgres {
    pool: Pool<Connector>,
    session: Arc<Session>,
    locks: Locks,
    listener: OnceLock<AbortOnDropHandle<()>>,
}

impl Postgres {
    pub fn new(url: Template, home: Home) -> Self {
        let connector = Connector { url, home };
        let session = Arc::new(Session::new(connector.clone()));
        let pool = Pool::builder(connector).max_size(CONNECTIONS).build();
        Self {
            pool: pool.expect("a pool without timeouts needs no runtime"),
            locks: Locks::new(session.clone()),
            listener: OnceLock::new(),
            session,
        }
    }
}

#[async_trait]
impl Store for Postgres {
    async fn get(&self, space: &Space, key: &str) -> Result<Option<Entry>> {
        entries::get(&*checkout(&self.pool).await?, space, key).await
    }

    async fn scan(
        &self,
        space: &Space,
        prefix: &str,
        after: Option<&str>,
        limit: u32,
        max_bytes: u64,
    ) -> Result<Vec<Entry>> {
        let (db, first) = (checkout(&self.pool).await?, first_key(prefix, after));
        entries::scan(&db, space, prefix, &first, limit, max_bytes).await
    }

    async fn commit(&self, space: &Space, commit: Commit) -> Result<()> {
        entries::commit(&*checkout(&self.pool).await?, space, &commit).await
    }

    /// On the connection that holds the locks, so that it can't outlast them.
    async fn commit_holding(&self, space: &Space, commit: Commit, locks: &[&Lock]) -> Result<()> {
        if locks.is_empty() {
            return self.commit(space, commit).await;
        }
        let db = self.session.connection().await?;
        // Only now: a lock of any earlier connection is known to be lost.
        locks.iter().try_for_each(|lock| lock.check())?;
        entries::commit(&db, space, &commit).await
    }

    async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        self.locks.lock(owner, name).await
    }

    async fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        self.locks.try_lock(owner, name).await
    }

    async fn charge(&self, charges: Vec<Charge>) -> Result<Vec<Duration>> {
        let (names, prices, max_debts): (Vec<_>, Vec<_>, Vec<_>) = charges
            .iter()
            .map(|charge| (charge.bucket.as_bytes(), charge.price, charge.max_debt))
            .collect();
        let db = checkout(&self.pool).await?;
        let parameters: entries::Parameters = &[&names, &prices, &max_debts];
        let row = db.client.query_one(&db.statements.charge, parameters);
        let waits: Vec<i64> = db.wait(TIMEOUT, row).await?.try_get(0)?;
        let waits = waits.into_iter().map(i64::cast_unsigned);
        Ok(waits.map(Duration::from_nanos).collect())
    }

    fn tell(&self, notice: Notice) {
        let (pool, session) = (self.pool.clone(), self.session.clone());
        executor::handle()
            .spawn(async move { session.tell(&*checkout(&pool).await?, &notice).await });
    }

    fn listen(&self) -> Option<broadcast::Receiver<Notice>> {
        let notices = self.session.notices.subscribe();
        self.listener.get_or_init(|| {
            let listening = self.session.clone().keep_listening();
            AbortOnDropHandle::new(executor::handle().spawn(listening))
        });
        Some(notices)
    }

    async fn has_entries(&self, owner: &str) -> Result<bool> {
        let db = checkout(&self.pool).await?;
        let select = "SELECT FROM cubby.spaces WHERE owner = $1 LIMIT 1";
        let row = async { db.client.query_opt(select, &[&owner]).await };
        Ok(db.wait(TIMEOUT, row).await?.is_some())
    }

    async fn erase(&self, owner: &str) -> Result<()> {
        let db = checkout(&self.pool).await?;
        let delete = "DELETE FROM cubby.spaces WHERE owner = $1";
        let deleted = async { db.client.execute(delete, &[&owner]).await };
        db.wait(ERASE_TIMEOUT, deleted).await.map(drop)
    }
}

async fn checkout(pool: &Pool<Connector>) -> Result<Object<Connector>> {
    with_timeout(async {
        pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => error,
            other => Error::of(other),
        })
    })
    .await
}
