//! Waiting for a lock: in order within this process, and then by asking until it is free.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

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

/// Asks for a lock that another process may hold, less and less often, until it is given.
pub async fn poll<T, E, F>(mut take: impl FnMut() -> F) -> Result<T, E>
where
    F: Future<Output = Result<Option<T>, E>>,
{
    let mut pause = Duration::from_millis(1);
    loop {
        if let Some(held) = take().await? {
            return Ok(held);
        }
        tokio::time::sleep(pause).await;
        pause = Duration::from_millis(16).min(pause * 2);
    }
}

type Queue = tokio::sync::Mutex<()>;

/// The waiters of this process, by the lock's number. A queue ends when the last one leaves it.
#[derive(Default)]
pub struct Queues(Mutex<HashMap<i64, Weak<Queue>>>);

impl Queues {
    pub fn of(&self, number: i64) -> Arc<Queue> {
        let mut queues = self.0.lock();
        if let Some(queue) = queues.get(&number).and_then(Weak::upgrade) {
            return queue;
        }
        // Those that have ended are cleared away before the map would grow.
        if queues.len() == queues.capacity() {
            queues.retain(|_, queue| queue.strong_count() > 0);
        }
        let queue = Arc::default();
        queues.insert(number, Arc::downgrade(&queue));
        queue
    }
}
