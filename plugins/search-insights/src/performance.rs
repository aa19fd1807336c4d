//! Search analytics: what is asked for, and the rows that come back.

use cubby_sdk::{Error, Result, json};
use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::api;

/// The most that Google gives for one request.
pub const MAX_ROWS: usize = 25_000;
/// As far back as Google's data goes.
const MAX_MONTHS: i32 = 16;
/// More would fill a model's context.
const MAX_TEXT_BYTES: usize = 256 << 10;

#[derive(Deserialize, JsonSchema)]
pub struct Scope {
    /// A name from list_properties.
    property: String,
    /// Conditions that all have to hold.
    #[serde(default)]
    #[schemars(length(max = 20))]
    filters: Vec<Filter>,
    #[serde(default)]
    search_type: SearchType,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum SearchType {
    #[default]
    Web,
    Image,
    Video,
    News,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Dimension {
    Date,
    Query,
    Page,
    Country,
    Device,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Filter {
    /// Any but date.
    dimension: Dimension,
    #[serde(default)]
    operator: Operator,
    /// A country is three letters, such as `fra`. A device is DESKTOP, MOBILE or TABLET.
    expression: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Operator {
    #[default]
    Equals,
    NotEquals,
    Contains,
    NotContains,
    IncludingRegex,
    ExcludingRegex,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Period {
    /// The first day, as YYYY-MM-DD.
    start_date: String,
    /// The last day, as YYYY-MM-DD. A period is 16 months at most.
    end_date: String,
}

pub fn day(text: &str) -> Result<Date> {
    Date::strptime("%Y-%m-%d", text)
        .ok()
        .filter(|day| day.to_string() == text)
        .ok_or_else(|| Error::invalid(format!("`{text}` is not a day in the form YYYY-MM-DD.")))
}

impl Period {
    pub fn days(&self) -> Result<(Date, Date)> {
        let (start, end) = (day(&self.start_date)?, day(&self.end_date)?);
        if end < start {
            return Err(Error::invalid("end_date is before start_date."));
        }
        if end > start.saturating_add(MAX_MONTHS.months()) {
            return Err(Error::invalid(format!(
                "A period is {MAX_MONTHS} months at most, which is all that Google keeps."
            )));
        }
        Ok((start, end))
    }

    /// Google answers for days that it no longer has as if they had no clicks.
    pub fn refuse_forgotten_days(&self) -> Result<()> {
        let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
        let (start, oldest) = (self.days()?.0, today.saturating_sub(MAX_MONTHS.months()));
        if start < oldest {
            return Err(Error::invalid(format!(
                "The period from {start} can't be compared, as Google keeps only {MAX_MONTHS} \
                 months. Choose periods that both start on {oldest} or later."
            )));
        }
        Ok(())
    }

    /// As many days, up to the day before this period.
    pub fn before(&self) -> Result<Self> {
        let (start, end) = self.days()?;
        let last = start.yesterday()?;
        Ok(Self {
            start_date: last.checked_sub(end - start)?.to_string(),
            end_date: last.to_string(),
        })
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Row {
    /// One value for each dimension.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    #[serde(deserialize_with = "whole")]
    pub clicks: i64,
    #[serde(deserialize_with = "whole")]
    pub impressions: i64,
    /// Clicks for each impression, from 0 to 1.
    ctr: f64,
    /// The average rank in the results, where 1 is the top.
    position: f64,
}

/// Google's counts are doubles.
fn whole<'de, D: Deserializer<'de>>(number: D) -> Result<i64, D::Error> {
    Ok(f64::deserialize(number)?.round() as i64)
}

#[derive(Serialize, JsonSchema)]
pub struct Performance {
    dimensions: Vec<Dimension>,
    pub rows: Vec<Row>,
    /// Where the next page starts, if there may be one.
    pub next_start_row: Option<usize>,
}

pub fn page(
    scope: &Scope,
    period: &Period,
    dimensions: Vec<Dimension>,
    start_row: usize,
    row_limit: usize,
) -> Result<Performance> {
    #[derive(Deserialize)]
    struct Reply {
        /// Absent where there are none.
        #[serde(default)]
        rows: Vec<Row>,
    }
    period.days()?;
    if (1..dimensions.len()).any(|at| dimensions[..at].contains(&dimensions[at])) {
        return Err(Error::invalid("Name each dimension once."));
    }
    if (scope.filters.iter()).any(|filter| filter.dimension == Dimension::Date) {
        return Err(Error::invalid(
            "A filter can't be on date: use start_date and end_date.",
        ));
    }
    let groups = (!scope.filters.is_empty()).then(|| json!({"filters": scope.filters}));
    let request = json!({
        "startDate": period.start_date,
        "endDate": period.end_date,
        "type": scope.search_type,
        "dimensions": dimensions,
        "dimensionFilterGroups": groups.as_slice(),
        "startRow": start_row,
        "rowLimit": row_limit,
    });
    let path = format!("{}/searchAnalytics/query", api::site_path(&scope.property)?);
    let Reply { rows } = api::post(&path, &request)?;
    let is_full = rows.len() == row_limit && !dimensions.is_empty();
    Ok(Performance {
        next_start_row: is_full.then_some(start_row + row_limit),
        dimensions,
        rows,
    })
}

impl Performance {
    /// For a model: a row a line, as many as fit, and how to go on.
    pub fn text(&self, start_row: usize) -> Result<String> {
        let mut lines = Vec::new();
        let mut bytes = 0;
        for row in &self.rows {
            let line = serde_json::to_string(row)?;
            bytes += line.len();
            if bytes > MAX_TEXT_BYTES {
                break;
            }
            lines.push(line);
        }
        let (shown, all) = (lines.len(), self.rows.len());
        let go_on = format!("call again with start_row {}", start_row + shown);
        lines.push(match self.next_start_row {
            _ if shown < all => format!(
                "These are the first {shown} of {all} rows, which the structured result has in \
                 full. To read on here, {go_on}."
            ),
            Some(_) => format!("There may be more rows: {go_on}."),
            None if all == 0 => "Search Console has no rows for this.".to_owned(),
            None => "There are no more rows.".to_owned(),
        });
        Ok(lines.join("\n"))
    }
}
