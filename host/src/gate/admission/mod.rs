//! May this call run now: limits on rate and on calls at once, and a fair queue.

mod claim;
mod rates;
mod slots;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;

pub use self::claim::Claim;
use self::rates::Rates;
use self::slots::Slots;
use crate::model::Stop;

/// When a slot frees can't be known, so this is the advice.
const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Admission {
    rates: Mutex<Rates>,
    slots: Mutex<Slots>,
}

#[derive(Debug, thiserror::Error)]
#[error("Too many calls, so this one did not run: {limit}. Retry in {} s.", retry.as_secs_f64().ceil())]
pub struct Busy {
    limit: String,
    retry: Duration,
}

impl Admission {
    /// How many calls run, and how many wait.
    pub fn census(&self) -> (usize, usize) {
        self.slots.lock().census()
    }

    /// Ready at once unless the call has to wait.
    pub async fn admit(&self, claim: Claim) -> Result<Permit<'_>, Busy> {
        if !claim.rates.is_empty() {
            self.rates.lock().draw(&claim.rates, Instant::now())?;
        }
        let claim = Arc::new(claim);
        let (key, place) = {
            let mut slots = self.slots.lock();
            let Some(obstacle) = slots.obstacle(&claim) else {
                slots.take(&claim);
                return Ok(Permit {
                    admission: self,
                    claim,
                    has_waited: false,
                });
            };
            let place = Place {
                admission: self,
                admitted: slots.enqueue(claim.clone()),
                claim: claim.clone(),
            };
            (obstacle.calls_key(), place)
        };
        Box::pin(place.wait(key)).await
    }
}

/// The right to run, until it is dropped.
pub struct Permit<'a> {
    admission: &'a Admission,
    claim: Arc<Claim>,
    pub has_waited: bool,
}

impl Permit<'_> {
    /// A call that goes on as a task is admitted again, and should count only once.
    pub fn end<T>(self, result: &Result<T, Stop>) {
        if self.claim.kind == claim::Kind::Call && matches!(result, Err(Stop::NeedsTask(_))) {
            self.admission.rates.lock().refund(&self.claim.rates);
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.admission.slots.lock().release(&self.claim);
    }
}

/// A place in the queue.
struct Place<'a> {
    admission: &'a Admission,
    claim: Arc<Claim>,
    admitted: oneshot::Receiver<()>,
}

impl<'a> Place<'a> {
    async fn wait(mut self, key: String) -> Result<Permit<'a>, Busy> {
        let (admission, claim) = (self.admission, self.claim.clone());
        let limit = match tokio::time::timeout(claim.patience, &mut self.admitted).await {
            Ok(Ok(())) => {
                return Ok(Permit {
                    admission,
                    claim,
                    has_waited: true,
                });
            }
            Ok(Err(_)) => format!("{key} is reached, and so is limits.calls_waiting"),
            Err(_) => format!("{key} is reached, and no call ended in time"),
        };
        admission.rates.lock().refund(&claim.rates);
        let retry = RETRY_WHEN_FULL;
        Err(Busy { limit, retry })
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut slots = self.admission.slots.lock();
        match self.admitted.try_recv() {
            // It was let in just as it gave up.
            Ok(()) => slots.release(&self.claim),
            Err(oneshot::error::TryRecvError::Empty) => slots.leave(&self.claim),
            Err(oneshot::error::TryRecvError::Closed) => {}
        }
    }
}

#[cfg(test)]
mod tests;
