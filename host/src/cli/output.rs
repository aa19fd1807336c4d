//! What commands print. Plugins and clients write much of it, so none of it may steer a terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::iter::zip;

use cubby_model::text::{escape, escape_json};
use itertools::Itertools;
use serde::Serialize;

use super::logging::{self, NOTES};

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints `items` as JSON or as a table, or notes that there are `none`.
    pub fn print_all<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        none: &str,
        heading: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> anyhow::Result<()> {
        match items {
            _ if self.json => return json(&items),
            [] => note(none),
            _ => return print(headed_table(heading, items.iter().map(row))),
        }
        Ok(())
    }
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
    let text = text.strip_suffix('\n').unwrap_or(text);
    match io::stdout().is_terminal() {
        true => print(text),
        false => write(text),
    }
}

pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    write(&escape_json(&serde_json::to_string_pretty(value)?))
}

/// One line of JSON Lines.
pub fn json_line(value: &impl Serialize) -> anyhow::Result<()> {
    write(&escape_json(&serde_json::to_string(value)?))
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
    let escaped = |row: [String; N]| row.map(|cell| one_line(&cell));
    let rows = Vec::from_iter(rows.into_iter().map(escaped));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    // One long cell must not pad every row.
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(72));
    let line = |row: &[String; N]| {
        let mut cells = zip(row, widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

pub fn headed_table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    table([heading.map(String::from)].into_iter().chain(rows))
}

/// A table, indented under its title, or none if it has no rows.
pub fn section<const N: usize>(
    title: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> Option<String> {
    let table = table(rows).replace('\n', "\n  ");
    (!table.is_empty()).then(|| format!("{}\n  {table}", one_line(title)))
}

/// A [`section`] with one column.
pub fn items(title: &str, items: impl IntoIterator<Item: Display>) -> Option<String> {
    section(title, items.into_iter().map(|item| [item.to_string()]))
}

/// Items on one line, with commas between.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    one_line(&items.into_iter().join(", "))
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
