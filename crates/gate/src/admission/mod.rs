//! May this call run now: limits on rate and on calls at once, and a fair queue.

mod claim;
mod rates;
mod slots;

use std::sync::Arc;
use std::time::Duration;

use cubby_model::CallError;
use cubby_store::Store;
use parking_lot::Mutex;
use tokio::sync::oneshot;

pub use self::claim::Claim;
use self::rates::Rates;
use self::slots::Slots;

/// When a slot frees can't be known, so this is the advice.
const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);

pub struct Admission {
    rates: Rates,
    slots: Mutex<Slots>,
}

#[derive(Debug, thiserror::Error)]
pub enum Busy {
    #[error("Too many calls, so this one did not run: {limit}. Retry in {} s.", retry.as_secs_f64().ceil())]
    Reached { limit: String, retry: Duration },
    #[error("This call did not run: it has a limit on its rate, and {0}")]
    Uncounted(#[from] cubby_store::Error),
}

impl Admission {
    pub fn new(store: Arc<dyn Store>) -> Arc<Self> {
        Arc::new(Self {
            rates: Rates(store),
            slots: Mutex::default(),
        })
    }

    /// How many calls run, and how many wait.
    pub fn census(&self) -> (usize, usize) {
        self.slots.lock().census()
    }

    /// Ready at once unless the call has a rate, or has to wait.
    pub async fn admit(self: &Arc<Self>, claim: Claim) -> Result<Permit, Busy> {
        let has_waited = !claim.rates.is_empty();
        if has_waited {
            Box::pin(self.rates.draw(&claim.rates)).await?;
        }
        let claim = Arc::new(claim);
        let (key, place) = {
            let mut slots = self.slots.lock();
            let Some(obstacle) = slots.obstacle(&claim) else {
                slots.take(&claim);
                return Ok(Permit {
                    admission: self.clone(),
                    claim,
                    has_waited,
                });
            };
            let place = Place {
                admission: self,
                admitted: slots.enqueue(claim.clone()),
                claim: claim.clone(),
            };
            (claim.calls_key(obstacle), place)
        };
        Box::pin(place.wait(key)).await
    }
}

/// The right to run, until it is dropped.
pub struct Permit {
    admission: Arc<Admission>,
    claim: Arc<Claim>,
    pub has_waited: bool,
}

impl Permit {
    /// A call that goes on as a task is admitted again, and should count only once.
    pub async fn end<T: Sync>(&self, result: &Result<T, CallError>) {
        if self.claim.kind == claim::Kind::Call && matches!(result, Err(CallError::NeedsTask(_))) {
            Box::pin(self.admission.rates.refund(&self.claim.rates)).await;
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.admission.slots.lock().release(&self.claim);
    }
}

/// A place in the queue.
struct Place<'a> {
    admission: &'a Arc<Admission>,
    claim: Arc<Claim>,
    admitted: oneshot::Receiver<()>,
}

impl Place<'_> {
    async fn wait(mut self, key: String) -> Result<Permit, Busy> {
        let (admission, claim) = (self.admission, self.claim.clone());
        let limit = match tokio::time::timeout(claim.patience, &mut self.admitted).await {
            Ok(Ok(())) => {
                return Ok(Permit {
                    admission: admission.clone(),
                    claim,
                    has_waited: true,
                });
            }
            Ok(Err(_)) => format!("{key} is reached, and so is limits.calls_waiting"),
            Err(_) => format!("{key} is reached, and no call ended in time"),
        };
        drop(self);
        admission.rates.refund(&claim.rates).await;
        let retry = RETRY_WHEN_FULL;
        Err(Busy::Reached { limit, retry })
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
