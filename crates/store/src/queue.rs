//! Waiting for a lock: in order within this process, and then by asking until it is free.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use super::hash_of;

/// What stands for a lock. It is even, so that the next one is free to be its turnstile: without
/// one, a process with a long queue would hand the lock from one of its own waiters to the next,
/// and the others would never find it free.
pub fn number_of(owner: &str, name: &str) -> i64 {
    let hash = hash_of(owner, name);
    let bits = hash.as_ref().first_chunk().expect("a hash has 32 bytes");
    // 61 bits rule out a chance collision.
    (i64::from_le_bytes(*bits) & i64::MAX >> 2) << 1
}

/// The time between two tries for a lock that another process holds.
pub struct Backoff(Duration);

impl Backoff {
    pub fn shortest() -> Self {
        Self(Duration::from_millis(1))
    }

    pub async fn sleep(&mut self) {
        tokio::time::sleep(self.0).await;
        self.0 = Duration::from_millis(16).min(self.0 * 2);
    }
}

/// The waiters of this process, by the lock's number.
#[derive(Clone, Default)]
pub struct Queues(Arc<Mutex<HashMap<i64, Arc<tokio::sync::Mutex<()>>>>>);

impl Queues {
    /// Gives the first place in the queue, which is kept until it is dropped.
    pub async fn wait(&self, number: i64) -> QueueGuard {
        let mut place = self.join(number);
        place.turn = Some(place.queue().lock_owned().await);
        place
    }

    /// As [`Self::wait`], if the queue is empty.
    pub fn if_empty(&self, number: i64) -> Option<QueueGuard> {
        let mut place = self.join(number);
        place.turn = Some(place.queue().try_lock_owned().ok()?);
        Some(place)
    }

    fn join(&self, number: i64) -> QueueGuard {
        let queue = self.0.lock().entry(number).or_default().clone();
        QueueGuard {
            queues: self.clone(),
            number,
            queue: Some(queue),
            turn: None,
        }
    }
}

/// A place in a queue. The last one to leave removes the queue.
pub struct QueueGuard {
    queues: Queues,
    number: i64,
    queue: Option<Arc<tokio::sync::Mutex<()>>>,
    turn: Option<OwnedMutexGuard<()>>,
}

impl QueueGuard {
    fn queue(&self) -> Arc<tokio::sync::Mutex<()>> {
        self.queue.clone().expect("it is set until the drop")
    }
}

impl Drop for QueueGuard {
    fn drop(&mut self) {
        let mut queues = self.queues.0.lock();
        (self.turn, self.queue) = (None, None);
        if queues.get(&self.number).map(Arc::strong_count) == Some(1) {
            queues.remove(&self.number);
        }
    }
}
