//! Durations, sizes and rates, each within bounds that catch a slip such as a missing unit.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::time::Duration;

use bytesize::ByteSize;

use super::Rate;
use super::reader::{Field, Result};

const DURATIONS: RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_hours(365 * 24);

pub(super) fn duration(field: Field<'_>) -> Result<Duration> {
    field
        .as_text()
        .and_then(|text| humantime::parse_duration(text).ok())
        .filter(|duration| DURATIONS.contains(duration))
        .ok_or_else(|| field.must_be(r#"a duration from "1ms" to "365d", such as "30s" or "5min""#))
}

pub(super) fn size(field: Field<'_>, range: RangeInclusive<u64>) -> Result<u64> {
    let [least, most] = [range.start(), range.end()].map(|bytes| ByteSize(*bytes).display());
    let with_unit = || Some(field.as_text()?.parse::<ByteSize>().ok()?.as_u64());
    (field.as_count().or_else(with_unit))
        .filter(|bytes| range.contains(bytes))
        .ok_or_else(|| {
            field.must_be(format_args!(
                r#"a size from {least:.0} to {most:.0}, such as "32MiB""#
            ))
        })
}

pub(super) fn rate(field: Field<'_>) -> Result<Rate> {
    let rate = field.as_text().and_then(parse_rate);
    rate.ok_or_else(|| field.must_be(r#"a rate such as "10/min", "5/s" or "100/8h""#))
}

fn parse_rate(text: &str) -> Option<Rate> {
    const MAX_CALLS: u32 = 1_000_000;
    let (calls, per) = text.split_once('/')?;
    let calls: NonZeroU32 = calls.trim().parse().ok()?;
    let per = per.trim();
    let implied = if per.starts_with(char::is_alphabetic) {
        "1"
    } else {
        ""
    };
    let per = humantime::parse_duration(&format!("{implied}{per}")).ok()?;
    (calls.get() <= MAX_CALLS && DURATIONS.contains(&per)).then_some(Rate { calls, per })
}
