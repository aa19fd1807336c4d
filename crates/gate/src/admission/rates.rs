//! Token buckets, in the store, so that every process draws on the same ones. A call draws on
//! several, and on all of them or none.

use std::sync::Arc;

use cubby_config::Rate;
use cubby_store::{Charge, Store};

use super::Busy;
use super::claim::Counter;

pub struct Rates(pub Arc<dyn Store>);

impl Rates {
    pub async fn draw(&self, rates: &[(Counter, Rate)]) -> Result<(), Busy> {
        let waits = self.0.charge(rates.iter().map(charge).collect()).await?;
        match waits.into_iter().zip(rates).max_by_key(|(wait, _)| *wait) {
            Some((retry, (counter, rate))) if !retry.is_zero() => {
                let per = humantime::format_duration(rate.per);
                let limit = format!("{counter}.rate allows {} in {per}", rate.calls);
                Err(Busy::Reached { limit, retry })
            }
            _ => Ok(()),
        }
    }

    pub async fn refund(&self, rates: &[(Counter, Rate)]) {
        if !rates.is_empty() {
            let refunds = rates.iter().map(charge).map(|charge| Charge {
                price: -charge.price,
                ..charge
            });
            // If it fails, time pays the debt off.
            drop(self.0.charge(refunds.collect()).await);
        }
    }
}

fn charge((counter, Rate { calls, per }): &(Counter, Rate)) -> Charge {
    let nanos = per.as_nanos() as i64;
    // With the rate in its name, a bucket whose rate was changed starts full.
    let bucket = match counter {
        Counter::Caller(caller) => format!("{calls}/{nanos} {counter} {caller}"),
        _ => format!("{calls}/{nanos} {counter}"),
    };
    Charge {
        bucket,
        price: nanos / i64::from(calls.get()),
        max_debt: nanos,
    }
}
