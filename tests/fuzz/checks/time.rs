//! The zones and times that the `time` plugin is given.

use cubby_sdk::json;
use jiff::Timestamp;

use super::check::{Check, Input};
use crate::clock;

pub const CHECKS: &[Check] = &[Check {
    run: both_sides_of_a_conversion_are_one_instant,
    seeds: &[
        &["Europe/Warsaw", "16:30", "asia/kathmandu", "20541"],
        &["UTC", "0:05", "Etc/GMT+12", "0"],
    ],
    words: "Australia/Lord_Howe America/New_York Etc/Unknown 02:30 24:00",
}];

fn both_sides_of_a_conversion_are_one_instant(input: &mut Input) -> Option<()> {
    let (source, time, target) = (
        clock::zone(input.text()?).ok()?,
        input.text()?,
        clock::zone(input.text()?).ok()?,
    );
    // From 1980, by when no offset had seconds.
    let now = Timestamp::from_second((3653 + input.number(40_000)? as i64) * 86_400).unwrap();
    let conversion = json!(clock::convert(now, &source, time, &target).ok()?);
    let [source, target] =
        ["source", "target"].map(|side| conversion[side]["datetime"].as_str().unwrap());
    assert_eq!(
        source.parse::<Timestamp>().unwrap(),
        target.parse().unwrap()
    );
    let numbers =
        |time: &str| Vec::from_iter(time.split(':').map(|it| it.trim().parse::<u8>().ok()));
    assert_eq!(numbers(&source[11..16]), numbers(time));
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
