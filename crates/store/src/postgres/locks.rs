//! Named locks as advisory locks of the session, so that they end with its connection.
//!
//! A session can take its own lock again, so only the first in a queue ever asks for one.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::connection::{Connection, TIMEOUT};
use super::session::Session;
use crate::queue::{Queues, number_of, poll};
use crate::{Lock, Result};

/// The server has room for a few thousand locks in all, and a plugin must not fill it.
const LOCKS_OF_A_PLUGIN: usize = 256;

pub struct Locks {
    session: Arc<Session>,
    queues: Queues,
    shares: Mutex<HashMap<String, Arc<Semaphore>>>,
}

impl Locks {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            queues: Queues::default(),
            shares: Mutex::default(),
        }
    }

    pub async fn lock(&self, owner: &str, name: &str) -> Result<Lock> {
        let number = number_of(owner, name);
        let place = self.queues.of(number).lock_owned().await;
        let share = self.share(owner).await;
        let db = self.session.connection().await?;
        // Polls, because a request that waits would hold up the session.
        let _turnstile = poll(|| Held::take(&db, number + 1)).await?;
        let held = poll(|| Held::take(&db, number)).await?;
        Ok(Lock::new((held, share, place), Some(db.closed.clone())))
    }

    pub async fn try_lock(&self, owner: &str, name: &str) -> Result<Option<Lock>> {
        let number = number_of(owner, name);
        let Ok(place) = self.queues.of(number).try_lock_owned() else {
            return Ok(None);
        };
        let db = self.session.connection().await?;
        let held = Held::take(&db, number).await?;
        Ok(held.map(|held| Lock::new((held, place), Some(db.closed.clone()))))
    }

    async fn share(&self, owner: &str) -> Option<OwnedSemaphorePermit> {
        if owner.starts_with("cubby/") {
            return None;
        }
        let new = || Arc::new(Semaphore::new(LOCKS_OF_A_PLUGIN));
        let share = Arc::clone(self.shares.lock().entry(owner.into()).or_insert_with(new));
        share.acquire_owned().await.ok()
    }
}

struct Held {
    db: Arc<Connection>,
    /// None once it is known that another has it.
    number: Option<i64>,
}

impl Held {
    async fn take(db: &Arc<Connection>, number: i64) -> Result<Option<Self>> {
        // Made first: the server may grant the lock to a caller that has given up.
        let mut held = Self {
            db: db.clone(),
            number: Some(number),
        };
        let (client, try_lock) = (&db.client, &db.statements.try_lock);
        let taking = async { client.query_one_scalar(try_lock, &[&number]).await };
        if db.wait(TIMEOUT, taking).await? {
            return Ok(Some(held));
        }
        held.number = None;
        Ok(None)
    }
}

impl Drop for Held {
    /// The first poll sends the request, so it runs before that of the next in the queue.
    fn drop(&mut self) {
        if let Some(number) = self.number {
            let (client, unlock) = (&self.db.client, &self.db.statements.unlock);
            drop(client.execute(unlock, &[&number]).now_or_never());
        }
    }
}
