//! cubby's own log, on stderr.

use std::fmt;
use std::sync::OnceLock;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::output;

/// The target of what cubby says at any level.
pub const NOTES: &str = "cubby::notes";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

/// Whether every line on stderr has to be JSON.
pub fn is_json() -> bool {
    FORMAT.get() == Some(&Format::Json)
}

/// `CUBBY_LOG` is cubby's level, such as `debug`. Libraries only ever warn: below that they
/// log headers, which can hold credentials.
pub fn to_stderr(format: Format) {
    let level = std::env::var("CUBBY_LOG").ok();
    let level = level.and_then(|level| level.parse().ok());
    let level = level.unwrap_or(Level::WARN);
    let filter = Targets::new()
        // As a prefix, it covers the inner crates too.
        .with_target(env!("CARGO_CRATE_NAME"), level)
        .with_default(level.min(Level::WARN));
    let lines = tracing_subscriber::fmt::layer()
        // Reporting that stderr is closed would write to it, and panic.
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    let (filter, lines) = match FORMAT.get_or_init(|| format) {
        Format::Text => (filter, lines.event_format(Plain).boxed()),
        Format::Json => {
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            let lines = lines.json().flatten_event(true).with_target(false);
            (filter.with_target(NOTES, Level::INFO), lines.boxed())
        }
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
}

/// `warning: message key=value`.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            Level::INFO => "info",
            _ => "debug",
        };
        let mut fields = String::new();
        context.format_fields(Writer::new(&mut fields), event)?;
        writeln!(writer, "{level}: {}", output::indented(&fields))
    }
}
