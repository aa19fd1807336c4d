//! Many futures of one investment, with log-normal yearly returns.

use std::f64::consts::TAU;

use cubby_sdk::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::deposit::{Deposit, to_cents};

#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub years: Vec<Outcome>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outcome {
    year: u16,
    /// One future in ten ends below this balance.
    low: f64,
    median: f64,
    /// One future in ten ends above this balance.
    high: f64,
}

pub struct Simulation {
    balances: Vec<f64>,
    median_factor: f64,
    deviation: f64,
    random: fastrand::Rng,
}

impl Simulation {
    pub fn new(deposit: &Deposit, volatility: f64, trials: u32) -> Self {
        let deviation = volatility / 100.0;
        Self {
            balances: vec![deposit.principal; trials as usize],
            // Lowered so that the mean return, not the median, is the deposit's rate.
            median_factor: (1.0 + deposit.rate / 100.0) * (-deviation * deviation / 2.0).exp(),
            deviation,
            // A fixed seed: the same question gets the same report.
            random: fastrand::Rng::with_seed(1),
        }
    }

    pub fn advance(&mut self, year: u16) -> Result<Outcome> {
        for balance in &mut self.balances {
            *balance *=
                self.median_factor * (self.deviation * standard_normal(&mut self.random)).exp();
        }
        Ok(Outcome {
            year,
            low: self.decile(1)?,
            median: self.decile(5)?,
            high: self.decile(9)?,
        })
    }

    fn decile(&mut self, tenths: usize) -> Result<f64> {
        let index = self.balances.len() * tenths / 10;
        to_cents(
            *self
                .balances
                .select_nth_unstable_by(index, f64::total_cmp)
                .1,
        )
    }
}

/// The Box-Muller transform.
fn standard_normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}
