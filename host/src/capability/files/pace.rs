//! Has a long walk give way now and then, so that other calls run, and a time limit or a
//! cancellation reaches it.

use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(10);
/// A step can be quicker than a look at the clock.
const STEPS_BETWEEN_LOOKS: u32 = 128;

pub struct Pace {
    steps: u32,
    since: Instant,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            steps: 0,
            since: Instant::now(),
        }
    }

    pub async fn step(&mut self) {
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(STEPS_BETWEEN_LOOKS) && self.since.elapsed() > SLICE {
            tokio::task::yield_now().await;
            self.since = Instant::now();
        }
    }
}
