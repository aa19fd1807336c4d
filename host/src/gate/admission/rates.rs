//! Token buckets. A call draws on several, and on all of them or none.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::Busy;
use super::claim::Counter;
use crate::config::Rate;

#[derive(Default)]
pub struct Rates(HashMap<Counter, Bucket>);

struct Bucket {
    rate: Rate,
    /// How long it takes to be full again, counted from `at`.
    debt: Duration,
    at: Instant,
}

impl Rates {
    pub fn draw(&mut self, rates: &[(Counter, Rate)], now: Instant) -> Result<(), Busy> {
        let waits = rates.iter().map(|(counter, rate)| {
            let wait = self
                .debt_after_call(counter, *rate, now)
                .saturating_sub(rate.per);
            (wait, counter, rate)
        });
        if let Some((retry, counter, rate)) = waits.max_by_key(|(wait, ..)| *wait)
            && !retry.is_zero()
        {
            let per = humantime::format_duration(rate.per);
            let limit = format!("{counter}.rate allows {} in {per}", rate.calls);
            return Err(Busy { limit, retry });
        }
        for (counter, rate) in rates {
            let bucket = Bucket {
                rate: *rate,
                debt: self.debt_after_call(counter, *rate, now),
                at: now,
            };
            self.0.insert(counter.clone(), bucket);
        }
        Ok(())
    }

    pub fn refund(&mut self, rates: &[(Counter, Rate)]) {
        for (counter, rate) in rates {
            if let Some(bucket) = self.0.get_mut(counter) {
                bucket.debt = bucket.debt.saturating_sub(price(*rate));
            }
        }
    }

    /// A bucket whose rate was changed starts full.
    fn debt_after_call(&self, counter: &Counter, rate: Rate, now: Instant) -> Duration {
        let bucket = self.0.get(counter).filter(|bucket| bucket.rate == rate);
        let debt = bucket.map(|b| b.debt.saturating_sub(now.duration_since(b.at)));
        debt.unwrap_or_default().saturating_add(price(rate))
    }
}

fn price(rate: Rate) -> Duration {
    rate.per / rate.calls.get()
}
