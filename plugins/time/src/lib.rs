//! A stand-in for the reference time server, with the same tools, arguments and results.

mod clock;

#[cfg(test)]
#[path = "../../../tests/fuzz/check.rs"]
mod check;
#[cfg(test)]
#[path = "../../../tests/fuzz/checks/time.rs"]
mod fuzz;

/// The time in any time zone.
#[cubby_sdk::plugin(needs = [Need::env("TZ", "Your time zone, such as Europe/Warsaw, for when you name none.").optional()])]
mod time {
    use cubby_sdk::{Need, Result};
    use jiff::Timestamp;

    use crate::clock::{self, Conversion, LocalTime};

    /// Tells the current date and time in a time zone.
    #[tool(reads, title = "Current time")]
    fn get_current_time(
        #[schemars(description = zone_help("The"))] timezone: String,
    ) -> Result<LocalTime> {
        Ok(LocalTime::new(Timestamp::now(), &clock::zone(&timezone)?))
    }

    /// Converts a time of today from one time zone to another.
    #[tool(reads, title = "Convert time")]
    fn convert_time(
        #[schemars(description = zone_help("The source's"))] source_timezone: String,
        /// The time in the source zone, on a 24-hour clock: HH:MM.
        time: String,
        #[schemars(description = zone_help("The target's"))] target_timezone: String,
    ) -> Result<Conversion> {
        clock::convert(
            Timestamp::now(),
            &clock::zone(&source_timezone)?,
            &time,
            &clock::zone(&target_timezone)?,
        )
    }

    fn zone_help(whose: &str) -> String {
        let local = clock::local_zone_advice(std::env::var("TZ").ok().as_deref());
        format!("{whose} IANA time zone name, such as 'Europe/London'. {local}")
    }
}
