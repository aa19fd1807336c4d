//! Has a long walk yield now and then, so that a time limit or a cancellation reaches it. Or a
//! move could take place long after its call was given up.

use std::time::{Duration, Instant};

const LENGTH: Duration = Duration::from_millis(10);

pub struct TimeSlice(Instant);

impl TimeSlice {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub async fn yield_if_over(&mut self) {
        if self.0.elapsed() > LENGTH {
            tokio::task::yield_now().await;
            *self = Self::start();
        }
    }
}
