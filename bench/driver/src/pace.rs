//! How long and how often things are timed.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Pace {
    pub rounds: usize,
    /// How long one measure of one peer runs in a round.
    pub slice: Duration,
    pub largest_inputs: bool,
}

impl Pace {
    pub const FULL: Self = Self {
        rounds: 5,
        slice: Duration::from_millis(300),
        largest_inputs: true,
    };
    pub const QUICK: Self = Self {
        rounds: 1,
        slice: Duration::from_millis(150),
        largest_inputs: false,
    };

    /// Each entrant once a round, so that a slow spell of the machine falls on all alike.
    pub fn interleave<T>(self, entrants: &[T]) -> impl Iterator<Item = &T> {
        entrants.iter().cycle().take(entrants.len() * self.rounds)
    }
}

impl fmt::Display for Pace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rounds {
            1 => write!(f, "One round")?,
            rounds => write!(f, "Medians of {rounds} interleaved rounds")?,
        }
        if !self.largest_inputs {
            write!(f, ", without the largest inputs")?;
        }
        Ok(())
    }
}

/// Takes samples until `span` is over, and one at least.
pub fn repeat<T>(span: Duration, mut sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    let started = Instant::now();
    let mut samples = vec![sample()?];
    while started.elapsed() < span {
        samples.push(sample()?);
    }
    Ok(samples)
}

/// The sample that `share` of all lie below. There must be one.
pub fn quantile(mut samples: Vec<Duration>, share: f64) -> Duration {
    let index = (samples.len() as f64 * share) as usize;
    *samples.select_nth_unstable(index).1
}

pub fn median(samples: Vec<Duration>) -> Duration {
    quantile(samples, 0.5)
}

pub fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
