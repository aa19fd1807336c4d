//! Compound interest.

use cubby_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Past this, an `f64` no longer holds every cent.
const LARGEST_AMOUNT: f64 = 1e13;

#[derive(Deserialize, JsonSchema)]
pub struct Deposit {
    /// The amount deposited.
    #[schemars(range(min = 0))]
    pub principal: f64,
    /// The interest, in percent a year.
    #[schemars(range(min = -100))]
    pub rate: f64,
    /// How long it stays deposited.
    #[schemars(range(max = 200))]
    pub years: u16,
}

#[derive(Serialize, JsonSchema)]
pub struct Growth {
    /// The deposit and its interest.
    pub balance: f64,
    pub interest: f64,
}

impl Deposit {
    pub fn growth(&self, years: u16, times_per_year: u16) -> Result<Growth> {
        let times = f64::from(times_per_year);
        let balance =
            self.principal * (1.0 + self.rate / 100.0 / times).powf(times * f64::from(years));
        Ok(Growth {
            balance: to_cents(balance)?,
            interest: to_cents(balance - self.principal)?,
        })
    }
}

pub fn to_cents(amount: f64) -> Result<f64> {
    if amount.abs() < LARGEST_AMOUNT {
        Ok((amount * 100.0).round() / 100.0)
    } else {
        Err(Error::invalid(
            "The balance passes 10 trillion. Lower the principal, the rate or the years.",
        ))
    }
}
