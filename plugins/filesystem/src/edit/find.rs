//! Finding the one place that an edit means.

use std::{borrow::Cow, ops::Range};

use cubby_sdk::{Error, Result};
use memchr::memmem::Finder;

use crate::lines::{self, lines};

/// How many places an error names.
const PLACES_SHOWN: usize = 5;

/// Where `old` is in `text`, whatever the line ends of either.
pub fn exact(text: &[u8], old: &[u8]) -> Result<Option<Range<usize>>> {
    let (text, old) = (Normal::new(text), Normal::new(old).text);
    let found = only(starts(&text.text, &old), |start| {
        lines::number_at(&text.text, start)
    })?;
    Ok(found.map(|start| text.original(start)..text.original(start + old.len())))
}

/// Where `old` is in `text`, byte for byte.
pub fn verbatim(text: &[u8], old: &[u8]) -> Result<Option<Range<usize>>> {
    let found = only(starts(text, old), |start| lines::number_at(text, start))?;
    Ok(found.map(|start| start..start + old.len()))
}

/// The whole lines that differ from those of `old` only in the white space around each.
pub fn loose(text: &[u8], old: &[u8]) -> Result<Option<Range<usize>>> {
    let Some(last) = lines(old).last().filter(|_| !old.trim_ascii().is_empty()) else {
        return Ok(None);
    };
    let trimmed = trim_lines(text);
    let index_at = |start| lines::number_at(&trimmed, start) - 1;
    let Some(start) = only(starts(&trimmed, &trim_lines(old)), |start| {
        index_at(start) + 1
    })?
    else {
        return Ok(None);
    };
    let mut rest = lines(text);
    let start: usize = rest
        .by_ref()
        .take(index_at(start))
        .map(|line| line.size())
        .sum();
    let (mut end, mut line_end) = (start, 0);
    for line in rest.take(lines(old).count()) {
        (end, line_end) = (end + line.size(), line.end.len());
    }
    Ok(Some(
        start..if last.end.is_empty() {
            end - line_end
        } else {
            end
        },
    ))
}

/// Each line without the white space around it, between line ends.
fn trim_lines(text: &[u8]) -> Vec<u8> {
    let mut trimmed = vec![b'\n'];
    for line in lines(text) {
        trimmed.extend_from_slice(line.text.trim_ascii());
        trimmed.push(b'\n');
    }
    trimmed
}

/// Every start of `needle`, also those that overlap.
fn starts<'a>(text: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let (finder, mut from) = (Finder::new(needle), 0);
    std::iter::from_fn(move || {
        let start = from + finder.find(text.get(from..)?)?;
        from = start + 1;
        Some(start)
    })
}

fn only(
    starts: impl Iterator<Item = usize>,
    line_at: impl Fn(usize) -> usize,
) -> Result<Option<usize>> {
    let starts: Vec<_> = starts.take(PLACES_SHOWN).collect();
    if starts.len() < 2 {
        return Ok(starts.first().copied());
    }
    let numbers: Vec<_> = starts
        .into_iter()
        .map(|start| line_at(start).to_string())
        .collect();
    Err(Error::invalid(format!(
        "oldText occurs more than once, first on lines {}. Include more of the text around it.",
        numbers.join(", ")
    )))
}

/// Text with LF for every line end.
struct Normal<'a> {
    text: Cow<'a, [u8]>,
    /// The offset of each LF that stands for two bytes.
    shortened: Vec<usize>,
}

impl<'a> Normal<'a> {
    fn new(original: &'a [u8]) -> Self {
        let mut shortened = Vec::new();
        if memchr::memchr(b'\r', original).is_none() {
            return Self {
                text: original.into(),
                shortened,
            };
        }
        let mut text = Vec::with_capacity(original.len());
        for line in lines(original) {
            text.extend_from_slice(line.text);
            if line.end.len() == 2 {
                shortened.push(text.len());
            }
            if !line.end.is_empty() {
                text.push(b'\n');
            }
        }
        Self {
            text: text.into(),
            shortened,
        }
    }

    fn original(&self, offset: usize) -> usize {
        offset + self.shortened.partition_point(|end| *end < offset)
    }
}

pub fn differ_only_in_line_ends(old: &[u8], new: &[u8]) -> bool {
    old != new && Normal::new(old).text == Normal::new(new).text
}
