//! Example rates. They are round numbers that were never any bank's.

use std::fmt;

use cubby_sdk::{Error, Result};

pub struct Rate {
    /// ISO 3166-1 alpha-2.
    pub code: &'static str,
    country: &'static str,
    percent: f64,
}

pub const ALL: [Rate; 8] = [
    rate("AU", "Australia", 4.0),
    rate("CA", "Canada", 3.0),
    rate("CH", "Switzerland", 0.5),
    rate("DE", "Germany", 2.0),
    rate("GB", "United Kingdom", 3.5),
    rate("IN", "India", 6.0),
    rate("JP", "Japan", 1.0),
    rate("US", "United States", 4.5),
];

const fn rate(code: &'static str, country: &'static str, percent: f64) -> Rate {
    Rate {
        code,
        country,
        percent,
    }
}

/// By code or name, in any letter case.
pub fn find(country: &str) -> Result<&'static Rate> {
    let is_named = |rate: &&Rate| {
        [rate.code, rate.country]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(country))
    };
    ALL.iter().find(is_named).ok_or_else(|| {
        let codes = ALL.map(|rate| rate.code).join(", ");
        Error::not_found(format!(
            "There is no example rate for '{country}'. Choose one of {codes}."
        ))
    })
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            code,
            country,
            percent,
        } = self;
        write!(
            f,
            "{country} ({code}): {percent}% a year. Illustrative only, not a real rate."
        )
    }
}
