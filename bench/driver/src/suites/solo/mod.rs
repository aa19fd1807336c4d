//! The suites that measure cubby alone.

mod capabilities;
mod changing;
mod growth;
mod home;
mod loading;
mod methods;
pub mod services;
mod showing;

use anyhow::Result;

use crate::lab::Lab;
use crate::table::Table;

pub fn features(lab: &'static Lab) -> Result<Table> {
    growth::run(lab, &[methods::CASES, capabilities::CASES, loading::CASES])
}

pub fn commands(lab: &'static Lab) -> Result<Table> {
    growth::run(lab, &[showing::CASES, changing::CASES])
}
