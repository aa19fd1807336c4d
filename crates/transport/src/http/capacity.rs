//! How many connections may be open, and which gives way to a new one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cubby_platform::disk;
use http::Extensions;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: u64 = 16_384;
/// How long a new connection has to show its token before it may have to give way.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// The connections that have shown no token yet, the oldest first.
type Unauthenticated = Arc<Mutex<BTreeMap<u64, (Instant, CancellationToken)>>>;

pub struct Capacity {
    free: Arc<Semaphore>,
    unauthenticated: Unauthenticated,
    admitted: u64,
}

/// One connection's share of the capacity.
pub struct ConnectionPermit {
    number: u64,
    unauthenticated: Unauthenticated,
    is_authenticated: AtomicBool,
    evicted: CancellationToken,
    _permit: OwnedSemaphorePermit,
}

impl Capacity {
    /// Half of the descriptors stay free for plugins, the store and reloads.
    pub fn new() -> Self {
        let most = MAX_CONNECTIONS.min(disk::raise_open_file_limit() / 2);
        Self {
            free: Arc::new(Semaphore::new(most as usize)),
            unauthenticated: Arc::default(),
            admitted: 0,
        }
    }

    /// If none is free, ends the oldest connection that has shown no token, or else waits.
    pub async fn admit(&mut self) -> ConnectionPermit {
        let permit = tokio::select! {
            biased;
            permit = self.free.clone().acquire_owned() => permit,
            () = self.evict_one() => self.free.clone().acquire_owned().await,
        };
        self.admitted += 1;
        let evicted = CancellationToken::new();
        let mut unauthenticated = self.unauthenticated.lock();
        unauthenticated.insert(self.admitted, (Instant::now(), evicted.clone()));
        ConnectionPermit {
            number: self.admitted,
            unauthenticated: self.unauthenticated.clone(),
            is_authenticated: AtomicBool::new(false),
            evicted,
            _permit: permit.expect("the semaphore is never closed"),
        }
    }

    async fn evict_one(&self) {
        loop {
            let wait = match self.unauthenticated.lock().first_entry() {
                Some(oldest) => match GRACE_PERIOD.checked_sub(oldest.get().0.elapsed()) {
                    Some(wait) => wait,
                    None => return oldest.remove().1.cancel(),
                },
                None => GRACE_PERIOD,
            };
            tokio::time::sleep(wait).await;
        }
    }
}

impl ConnectionPermit {
    /// That of the connection on which a request came.
    pub fn of(request: &Extensions) -> &Arc<Self> {
        request.get().expect("each request is given one")
    }

    /// For a connection whose caller is known. It no longer gives way.
    pub fn mark_authenticated(&self) {
        if !self.is_authenticated.swap(true, Ordering::Relaxed) {
            self.unauthenticated.lock().remove(&self.number);
        }
    }

    /// Waits until it has to give way.
    pub async fn evicted(&self) {
        self.evicted.cancelled().await;
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.unauthenticated.lock().remove(&self.number);
    }
}
