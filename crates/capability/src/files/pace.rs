//! Has a long walk give way now and then, so that other calls run, and a time limit or a
//! cancellation reaches it.

use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(10);

/// When the present slice began.
pub struct Pace(Instant);

impl Pace {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    /// If the slice is used up.
    pub async fn give_way(&mut self) {
        if self.0.elapsed() > SLICE {
            tokio::task::yield_now().await;
            *self = Self::new();
        }
    }
}
