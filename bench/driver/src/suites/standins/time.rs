//! The time server.

use anyhow::Result;
use serde_json::json;

use super::Stage;
use super::side::{Race, Side};
use crate::process::Program;
use crate::table::Table;

pub fn original(stage: &Stage) -> Result<Program> {
    stage.pypi_server("mcp-server-time", "2026.10.19")
}

pub fn greet(_: &Stage, side: &mut Side) -> Result<()> {
    side.call(
        "get_current_time",
        json!({"timezone": "Asia/Tokyo"}),
        |text| text.contains("+09:00"),
    )
}

pub fn compare(stage: &Stage, table: &mut Table) -> Result<()> {
    let mut race = Race {
        sides: stage.start(original)?,
        pace: stage.lab.pace,
        table,
    };
    race.run("Tokyo", |side| {
        greet(stage, side)?;
        let noon = json!({"source_timezone": "Asia/Tokyo", "time": "12:00", "target_timezone": "Asia/Kolkata"});
        side.call("convert_time", noon, |text| text.contains("T08:30:00+05:30"))
    })
}
