//! A provider's keys as they rotate. Only a token sets off a fetch, so an idle server makes none.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::discovery::{self, Discovered, Key};

/// Keys are fetched again at this age, as one may have been withdrawn.
const FRESH_FOR: Duration = Duration::from_mins(5);
/// How long they serve while the provider can't be reached.
const USABLE_FOR: Duration = Duration::from_hours(24);
/// How long a token whose key is known waits for fresh ones.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(1);
/// The least time between fetches, however many tokens name unknown keys. Those wait for the next
/// one, so that made-up tokens can't shut out a key that is really new.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Keys {
    issuer: String,
    /// With the time at which its fetch began.
    latest: parking_lot::Mutex<Option<(Arc<Discovered>, Instant)>>,
    /// Held during a fetch.
    last_attempt: Mutex<Option<Attempt>>,
}

#[derive(Clone, Copy)]
struct Attempt {
    began: Instant,
    succeeded: bool,
}

impl Keys {
    pub fn new(issuer: &str) -> Arc<Self> {
        Arc::new(Self {
            issuer: issuer.to_owned(),
            latest: parking_lot::Mutex::default(),
            last_attempt: Mutex::default(),
        })
    }

    /// Keys among which one is `wanted`, if the provider has such. None if it can't be asked.
    pub async fn with(self: &Arc<Self>, wanted: impl Fn(&Key) -> bool) -> Option<Arc<Discovered>> {
        let has_wanted = |discovered: &Arc<Discovered>| discovered.keys.iter().any(&wanted);
        if let Some(fresh) = self.no_older_than(FRESH_FOR).filter(has_wanted) {
            return Some(fresh);
        }
        // Spawned, as others wait for it even if this client hangs up.
        let refresh = tokio::spawn(self.clone().refresh(Instant::now()));
        if self.no_older_than(USABLE_FOR).filter(has_wanted).is_some() {
            drop(timeout(REFRESH_TIMEOUT, refresh).await);
        } else if !refresh.await.unwrap_or(false) {
            return None;
        }
        self.no_older_than(USABLE_FOR)
    }

    fn no_older_than(&self, age: Duration) -> Option<Arc<Discovered>> {
        let (discovered, at) = self.latest.lock().clone()?;
        (at.elapsed() < age).then_some(discovered)
    }

    /// Whether a fetch that began after `asked` succeeded.
    async fn refresh(self: Arc<Self>, asked: Instant) -> bool {
        let mut last = self.last_attempt.lock().await;
        match *last {
            Some(attempt) if attempt.began >= asked => return attempt.succeeded,
            Some(attempt) => sleep_until(attempt.began + MIN_FETCH_INTERVAL).await,
            None => {}
        }
        let began = Instant::now();
        let succeeded = match discovery::fetch(&self.issuer).await {
            Ok(discovered) => {
                *self.latest.lock() = Some((Arc::new(discovered), began));
                true
            }
            Err(error) => {
                tracing::warn!("no keys from {}: {error:#}", self.issuer);
                false
            }
        };
        *last = Some(Attempt { began, succeeded });
        succeeded
    }
}
