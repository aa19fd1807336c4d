//! What commands print. Plugins and clients write much of it, so none of it may steer a terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use cubby_model::text::{escape, escape_json};
use serde::Serialize;

use super::logging::{self, NOTES};

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Whoever read stdout has had enough, as `head` does. The command ends quietly.
#[derive(Debug, thiserror::Error)]
#[error("stdout was closed")]
pub struct ClosedPipe;

/// Prints lines on stdout.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    write(&lines(&text.to_string()))
}

/// As [`print`], but a file or a pipe gets the text unchanged.
pub fn data(text: &str) -> anyhow::Result<()> {
    if io::stdout().is_terminal() {
        print(text.strip_suffix('\n').unwrap_or(text))
    } else {
        write(text.strip_suffix('\n').unwrap_or(text))
    }
}

pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    write(&escape_json(&serde_json::to_string_pretty(value)?))
}

/// Lines for stdout, many to a write.
#[derive(Default)]
pub struct Batch(String);

impl Batch {
    const BYTES: usize = 32 << 10;

    pub fn print(&mut self, text: &str) -> anyhow::Result<()> {
        self.push(&lines(text))
    }

    /// One line of JSON Lines.
    pub fn json_line(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.push(&escape_json(&serde_json::to_string(value)?))
    }

    pub fn flush(&mut self) -> anyhow::Result<()> {
        let written = self.0.strip_suffix('\n').map_or(Ok(()), write);
        self.0.clear();
        written
    }

    fn push(&mut self, line: &str) -> anyhow::Result<()> {
        self.0.extend([line, "\n"]);
        if self.0.len() < Self::BYTES {
            return Ok(());
        }
        self.flush()
    }
}

/// Prints lines on stderr: news for the person, apart from the command's result.
pub fn note(text: impl Display) {
    if logging::is_json() {
        return tracing::info!(target: NOTES, "{text}");
    }
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{}", lines(&text.to_string()));
}

pub fn warn(text: impl Display) {
    if logging::is_json() {
        return tracing::warn!(target: NOTES, "{text}");
    }
    note(format_args!("warning: {}", indented(&text.to_string())));
}

/// Rows in aligned columns, each cell kept to one line.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows
        .into_iter()
        .map(|row| row.map(|cell| one_line(&cell)))
        .collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    // One long cell must not pad every row.
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(72));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A table, indented under its title, or none if it has no rows.
pub fn section<const N: usize>(
    title: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> Option<String> {
    let table = table(rows).replace('\n', "\n  ");
    (!table.is_empty()).then(|| format!("{}\n  {table}", one_line(title)))
}

/// Items on one line, with commas between.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    let items = items.into_iter().map(|item| one_line(&item.to_string()));
    items.collect::<Vec<_>>().join(", ")
}

/// Untrusted text that can't start a line of its own.
pub fn one_line(text: &str) -> String {
    escape(text, &[])
}

/// Untrusted text whose later lines can't pass for cubby's own.
pub fn indented(text: &str) -> String {
    lines(text).replace('\n', "\n  ")
}

fn lines(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

fn write(line: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        written => Ok(written?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "é\x1b[2J\r\u{9b}\u{202e}\u{e0041}\nb";

    #[test]
    fn text_can_not_steer_a_terminal() {
        let escaped = r"é\u{1b}[2J\r\u{9b}\u{202e}\u{e0041}";
        assert_eq!(one_line(HOSTILE), format!("{escaped}\\nb"));
        assert_eq!(indented(HOSTILE), format!("{escaped}\n  b"));
    }

    #[test]
    fn escaped_json_means_the_same() {
        let json = escape_json(&serde_json::to_string(HOSTILE).unwrap());
        assert_eq!(one_line(&json), json);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }

    #[test]
    fn a_table_is_aligned() {
        let rows = [["a", "b\nc"], ["long", ""]].map(|row| row.map(String::from));
        assert_eq!(table(rows), "a     b\\nc\nlong");
    }
}
