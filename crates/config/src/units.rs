//! Counts, durations, sizes and rates, each within bounds that catch a slip such as a missing unit.

use std::num::NonZeroU32;
use std::time::Duration;

use bytesize::{ByteSize, GIB};
pub use bytesize::{KIB, TIB};
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::Rate;
use super::de::checked;

/// One WebAssembly page.
pub const LEAST_MEMORY: u64 = 64 * KIB;
/// All that 32 bits can address.
pub const IN_MEMORY: u64 = 4 * GIB;
pub const ON_DISK: u64 = 1024 * TIB;

pub fn count<'de, D: Deserializer<'de>, T: From<u32>, const LEAST: u32, const MOST: u32>(
    input: D,
) -> Result<T, D::Error> {
    let what = format!("a whole number from {LEAST} to {MOST}");
    checked(input, &what, |count: u32| {
        (LEAST..=MOST).contains(&count).then(|| count.into())
    })
}

/// Each running call reserves gigabytes of address space.
pub fn calls<'de, D: Deserializer<'de>, T: From<NonZeroU32>>(input: D) -> Result<T, D::Error> {
    let count = NonZeroU32::new(count::<D, u32, 1, 4096>(input)?);
    Ok(count.expect("it is at least 1").into())
}

pub fn size<'de, D: Deserializer<'de>, T: From<u64>, const LEAST: u64, const MOST: u64>(
    input: D,
) -> Result<T, D::Error> {
    let [least, most] = [LEAST, MOST].map(|bytes| ByteSize(bytes).display());
    let what = format!(r#"a size from {least:.0} to {most:.0}, such as "32MiB""#);
    checked(input, &what, |value: Value| {
        let bytes = match value {
            Value::String(text) => text.parse::<ByteSize>().ok()?.as_u64(),
            other => u64::try_from(other.as_integer()?).ok()?,
        };
        (LEAST..=MOST).contains(&bytes).then(|| bytes.into())
    })
}

pub fn duration<'de, D: Deserializer<'de>, T: From<Duration>>(input: D) -> Result<T, D::Error> {
    let what = r#"a duration from "1ms" to "365d", such as "30s" or "5min""#;
    checked(input, what, |text: String| parse_duration(&text)).map(T::from)
}

pub fn parse_duration(text: &str) -> Option<Duration> {
    let range = Duration::from_millis(1)..=Duration::from_hours(365 * 24);
    let duration = humantime::parse_duration(text).ok();
    duration.filter(|duration| range.contains(duration))
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        const MAX_CALLS: u32 = 1_000_000;
        let what = r#"a rate such as "10/min", "5/s" or "100/8h""#;
        checked(input, what, |text: String| {
            let (calls, per) = text.split_once('/')?;
            let calls: NonZeroU32 = calls.trim().parse().ok()?;
            let per = match per.trim() {
                unit if unit.starts_with(char::is_alphabetic) => {
                    parse_duration(&format!("1{unit}"))
                }
                per => parse_duration(per),
            }?;
            (calls.get() <= MAX_CALLS).then_some(Self { calls, per })
        })
    }
}
