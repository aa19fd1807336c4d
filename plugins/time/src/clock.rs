//! Wall-clock times in zones of the bundled database.

use cubby_sdk::{Error, Result};
use jiff::{
    Timestamp,
    civil::Time,
    tz::{AmbiguousOffset, TimeZone},
};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct LocalTime {
    timezone: String,
    /// In ISO 8601, with the offset from UTC.
    datetime: String,
    day_of_week: String,
    /// Whether daylight saving time is in force.
    is_dst: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Conversion {
    source: LocalTime,
    target: LocalTime,
    /// How far the target's clocks are ahead, such as `+5.5h`.
    time_difference: String,
}

impl LocalTime {
    pub fn new(instant: Timestamp, zone: &TimeZone) -> Self {
        let local = instant.to_zoned_datetime(zone.clone());
        Self {
            timezone: name(zone).to_owned(),
            datetime: local.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            day_of_week: local.strftime("%A").to_string(),
            is_dst: zone.to_offset_info(instant).dst().is_dst(),
        }
    }
}

pub fn zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        Error::invalid(format!("Invalid timezone: '{name}'. Give an IANA name, such as 'America/New_York' or 'UTC'."))
    })
}

/// Converts `time` on the day that it is `now` in `source`. Of a time that comes twice, it takes the first.
pub fn convert(
    now: Timestamp,
    source: &TimeZone,
    time: &str,
    target: &TimeZone,
) -> Result<Conversion> {
    let clock = Time::strptime("%H:%M", time).map_err(|_| {
        Error::invalid(format!(
            "Invalid time format: '{time}'. Give HH:MM on a 24-hour clock, such as 16:30."
        ))
    })?;
    let today = source.to_datetime(now).date();
    let candidates = source.to_ambiguous_timestamp(today.to_datetime(clock));
    if matches!(candidates.offset(), AmbiguousOffset::Gap { .. }) {
        let source = name(source);
        return Err(Error::invalid(format!(
            "Invalid time: {time} does not exist in {source} on {today}, when the clocks go forward."
        )));
    }
    let instant = candidates.earlier()?;
    let ahead = target.to_offset(instant).seconds() - source.to_offset(instant).seconds();
    Ok(Conversion {
        source: LocalTime::new(instant, source),
        target: LocalTime::new(instant, target),
        time_difference: hours(ahead),
    })
}

/// What a model should do when the user names no zone, given the variable `TZ`.
pub fn local_zone_advice(tz: Option<&str>) -> String {
    // POSIX allows a colon before the name.
    match tz.and_then(|tz| zone(tz.trim_start_matches(':')).ok()) {
        Some(local) => format!("If the user names none, use their own: '{}'.", name(&local)),
        None => "If you don't know the user's, use 'UTC' and say so.".to_owned(),
    }
}

fn name(zone: &TimeZone) -> &str {
    zone.iana_name().expect("zones come from the database")
}

/// With one decimal, or two where that is not enough.
fn hours(seconds: i32) -> String {
    let hours = format!("{:+.2}", f64::from(seconds) / 3600.0);
    format!("{}h", hours.strip_suffix('0').unwrap_or(&hours))
}

#[cfg(test)]
mod tests {
    use cubby_sdk::{Value, json};

    use super::*;

    fn converted(now: &str, source: &str, time: &str, target: &str) -> Result<Value> {
        Ok(json!(convert(
            now.parse()?,
            &zone(source)?,
            time,
            &zone(target)?
        )?))
    }

    const WINTER: &str = "2027-01-01T10:00Z";

    #[test]
    fn a_conversion_can_change_the_day() {
        let expected = json!({
            "source": {"timezone": "Asia/Tokyo", "datetime": "2027-01-01T00:30:00+09:00", "day_of_week": "Friday", "is_dst": false},
            "target": {"timezone": "America/St_Johns", "datetime": "2026-12-31T12:00:00-03:30", "day_of_week": "Thursday", "is_dst": false},
            "time_difference": "-12.5h",
        });
        assert_eq!(
            converted(WINTER, "Asia/Tokyo", "00:30", "America/St_Johns"),
            Ok(expected)
        );
    }

    #[test]
    fn today_is_the_sources() {
        let result = converted(WINTER, "Pacific/Kiritimati", "1:5", "UTC").unwrap();
        assert_eq!(result["source"]["datetime"], "2027-01-02T01:05:00+14:00");
        assert_eq!(result["target"]["datetime"], "2027-01-01T11:05:00+00:00");
    }

    #[test]
    fn differences_have_the_decimals_that_they_need() {
        for (target, expected) in [
            ("UTC", "+0.0h"),
            ("Asia/Kathmandu", "+5.75h"),
            ("Pacific/Honolulu", "-10.0h"),
        ] {
            assert_eq!(
                converted(WINTER, "UTC", "12:00", target).unwrap()["time_difference"],
                expected
            );
        }
    }

    #[test]
    fn a_skipped_time_is_refused() {
        let error = converted("2027-03-14T12:00Z", "America/New_York", "02:30", "UTC").unwrap_err();
        assert!(
            error
                .to_string()
                .contains("02:30 does not exist in America/New_York on 2027-03-14")
        );
    }

    #[test]
    fn a_repeated_time_is_the_first() {
        let result = converted("2027-11-07T12:00Z", "America/New_York", "01:30", "UTC").unwrap();
        assert_eq!(result["source"]["datetime"], "2027-11-07T01:30:00-04:00");
        assert_eq!(result["source"]["is_dst"], true);
    }

    #[test]
    fn bad_times_and_zones_are_refused() {
        for time in ["24:00", "12:60", "12:00:00", "12", "4pm", ""] {
            let error = converted(WINTER, "UTC", time, "UTC").unwrap_err();
            assert!(
                error.to_string().starts_with("Invalid time format"),
                "{time}"
            );
        }
        for name in ["", "Nope", "+02:00", "Etc/Unknown", "../UTC"] {
            assert!(zone(name).is_err(), "{name}");
        }
    }

    #[test]
    fn the_local_zone_is_named_only_if_it_is_one() {
        assert!(local_zone_advice(Some(":europe/warsaw")).contains("'Europe/Warsaw'"));
        assert_eq!(local_zone_advice(Some("Nope")), local_zone_advice(None));
    }
}
