//! The file that the `memory` plugin imports.

use cubby_sdk::{Value, json};

use super::check::{Check, Input};
use crate::file;

pub const CHECKS: &[Check] = &[Check {
    run: each_line_is_imported_as_it_is_written,
    seeds: &[&[
        "\u{feff}{\"type\":\"entity\",\"name\":\"é\",\"entityType\":\"t\",\"observations\":[\"o\\n\"]}\r\n\n\
         {\"from\":\"a\",\"to\":\"b\",\"relationType\":\"r\",\"type\":\"relation\"}",
    ]],
    words: r#""x":1, "name":"n", null \u0000 [ ]"#,
}];

fn each_line_is_imported_as_it_is_written(input: &mut Input) -> Option<()> {
    let bytes = input.bytes()?;
    let imported = file::parse(bytes).ok()?;
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}');
    let lines: Vec<_> = text.lines().filter(|it| !it.trim().is_empty()).collect();
    assert_eq!(imported.len(), lines.len());
    for (imported, line) in imported.iter().zip(lines) {
        let written = serde_json::from_str::<Value>(line)
            .ok()
            .filter(Value::is_object)?;
        for (key, value) in json!(imported).as_object().unwrap() {
            assert_eq!(written[key], *value);
        }
    }
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
