//! A lock or permit that lapses by itself, so that a holder who is stuck holds up no one for long.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

pub struct Lease {
    guard: Arc<Mutex<Option<Box<dyn Send>>>>,
    _lapse: AbortOnDropHandle<()>,
}

impl Lease {
    /// Holds `guard` for `longest` at most.
    pub fn new(guard: impl Send + 'static, longest: Duration) -> Self {
        let guard = Arc::new(Mutex::new(Some(Box::new(guard) as Box<dyn Send>)));
        let held = guard.clone();
        let lapse = super::handle().spawn(async move {
            tokio::time::sleep(longest).await;
            held.lock().take();
        });
        Self {
            guard,
            _lapse: AbortOnDropHandle::new(lapse),
        }
    }

    pub fn release(&self) {
        self.guard.lock().take();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}
