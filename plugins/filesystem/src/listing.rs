//! What is in folders, in the reference server's words.

use std::{cmp::Reverse, fmt::Write, fs, io, ops::ControlFlow, time::SystemTime};

use cubby_sdk::{
    Explain, Result,
    files::{self, Entry, Kind},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{glob::Glob, paths, walk::walk};

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Name,
    Size,
}

pub fn names(path: &str) -> Result<String> {
    let listing = files::list(path).explain(format_args!("Can't list {path}"))?;
    let most = |entry: Entry| "[FILE] \n".len() + entry.name.len();
    let mut text = String::with_capacity(listing.iter().map(most).sum());
    for entry in listing.iter() {
        // Apart, each is a copy of known length, which WebAssembly makes without a call.
        if is_folder(entry) {
            text.push_str("[DIR] ");
        } else {
            text.push_str("[FILE] ");
        }
        text.push_str(entry.name);
        text.push('\n');
    }
    text.pop();
    Ok(text)
}

pub fn sizes(path: &str, order: Order) -> Result<String> {
    let listing = files::list_with_sizes(path).explain(format_args!("Can't list {path}"))?;
    let mut entries: Vec<_> = listing.iter().collect();
    match order {
        Order::Name => entries.sort_by_cached_key(|entry| dictionary_key(entry.name)),
        Order::Size => entries.sort_by_key(|entry| Reverse(entry.size)),
    }
    let (mut text, mut files, mut total) = (String::new(), 0, 0);
    for &entry in &entries {
        let tag = if is_folder(entry) { "[DIR]" } else { "[FILE]" };
        write!(text, "{tag} {:<30} ", entry.name)?;
        if !is_folder(entry) {
            write!(text, "{:>10}", with_unit(entry.size))?;
            (files, total) = (files + 1, entry.size.saturating_add(total));
        }
        text.push('\n');
    }
    let folders = entries.len() - files;
    write!(
        text,
        "\nTotal: {files} files, {folders} directories\nCombined size: {}",
        with_unit(total)
    )?;
    Ok(text)
}

#[derive(Serialize)]
struct Node {
    name: String,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Vec<Node>>,
}

pub fn tree(path: &str, excluded: &[Glob]) -> Result<String> {
    let mut top: Vec<Node> = Vec::new();
    let problems = walk(path, excluded, usize::MAX, |place| {
        // An entry's folder is always the latest node of the level above.
        let siblings = (0..place.depth).fold(&mut top, |nodes, _| {
            nodes
                .last_mut()
                .and_then(|node| node.children.as_mut())
                .expect("a folder comes before its entries")
        });
        let is_folder = is_folder(place.entry);
        siblings.push(Node {
            name: place.entry.name.to_owned(),
            r#type: if is_folder { "directory" } else { "file" },
            children: is_folder.then(Vec::new),
        });
        ControlFlow::Continue(())
    })?;
    Ok(with_notes(serde_json::to_string_pretty(&top)?, &problems))
}

pub fn search(root: &str, pattern: &Glob, excluded: &[Glob]) -> Result<String> {
    let (prefix, mut found) = (paths::join(root, ""), String::new());
    let problems = walk(root, excluded, pattern.depth(), |place| {
        if pattern.matches(place.path) {
            found.extend([&prefix, place.path, "\n"]);
        }
        ControlFlow::Continue(())
    })?;
    Ok(findings(found, &problems))
}

/// The result of a search, from lines that each have their end.
pub fn findings(mut lines: String, notes: &[String]) -> String {
    if lines.pop().is_none() {
        lines.push_str("No matches found");
    }
    with_notes(lines, notes)
}

pub fn info(path: &str) -> Result<String> {
    let metadata = fs::metadata(path).explain(format_args!("Can't open {path}"))?;
    let (modified, accessed) = (date(metadata.modified()), date(metadata.accessed()));
    let (size, is_folder, is_file) = (metadata.len(), metadata.is_dir(), metadata.is_file());
    // WASI has no time of creation and no mode bits.
    Ok(format!(
        "size: {size}\ncreated: unknown\nmodified: {modified}\naccessed: {accessed}\n\
         isDirectory: {is_folder}\nisFile: {is_file}\npermissions: unknown"
    ))
}

fn with_notes(mut text: String, notes: &[String]) -> String {
    if !notes.is_empty() {
        text.extend(["\n\n", &notes.join("\n")]);
    }
    text
}

fn is_folder(entry: Entry) -> bool {
    entry.kind == Kind::Folder
}

/// Sorts ASCII as Unicode's default collation does: signs, digits, then letters, with case as a tie-break.
fn dictionary_key(name: &str) -> (Vec<u32>, Reverse<&str>) {
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let rank = |char: char| match char {
        ' ' | '!'..='~' if !char.is_ascii_alphanumeric() => SIGNS.find(char).unwrap_or(0) as u32,
        _ => char.into(),
    };
    (
        name.to_lowercase().chars().map(rank).collect(),
        Reverse(name),
    )
}

fn with_unit(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    if power == 0 {
        return format!("{bytes} B");
    }
    let unit = 1_u128 << (10 * power);
    let hundredths = (u128::from(bytes) * 100 + unit / 2) / unit;
    format!(
        "{}.{:02} {}",
        hundredths / 100,
        hundredths % 100,
        ["KB", "MB", "GB", "TB"][power as usize - 1]
    )
}

fn date(time: io::Result<SystemTime>) -> String {
    match time.ok().and_then(|time| Timestamp::try_from(time).ok()) {
        Some(time) => format!(
            "{} GMT+0000 (Coordinated Universal Time)",
            time.strftime("%a %b %d %Y %T")
        ),
        None => "unknown".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_half_up() {
        let shown = [0, 1023, 1024, 1152, 2_000_000, 1 << 52].map(with_unit);
        assert_eq!(
            shown,
            [
                "0 B",
                "1023 B",
                "1.00 KB",
                "1.13 KB",
                "1.91 MB",
                "4096.00 TB"
            ]
        );
    }
}
