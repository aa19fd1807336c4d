//! Making one edit.

use std::ops::Range;

use cubby_sdk::{Error, Result};
use similar::{Algorithm, DiffTag};

use super::{find, indent::Indents};
use crate::lines::{Line, lines};

pub fn replace(text: &mut Vec<u8>, old: &[u8], new: &[u8]) -> Result<()> {
    let (place, replacement) = plan(text, old, new)?;
    text.splice(place, replacement);
    Ok(())
}

/// Which bytes go, and what comes in their place.
fn plan(text: &[u8], old: &[u8], new: &[u8]) -> Result<(Range<usize>, Vec<u8>)> {
    let missing =
        || Error::invalid("oldText is not in the file. Read the file and copy the text from it.");
    if old.is_empty() && !text.is_empty() {
        return Err(Error::invalid(
            "oldText is empty, so it names no place in the file.",
        ));
    }
    // Here the line ends are the point of the edit, so the file's own are not kept.
    if text.is_empty() || find::differ_only_in_line_ends(old, new) {
        return Ok((
            find::verbatim(text, old)?.ok_or_else(missing)?,
            new.to_vec(),
        ));
    }
    let place = match find::exact(text, old)? {
        Some(place) => place,
        None => find::loose(text, old)?.ok_or_else(missing)?,
    };
    let unsure = || {
        Error::invalid(
            "oldText is indented otherwise than the file, and it is not clear how to indent newText. \
             Copy the file's indentation.",
        )
    };
    let replacement = rewrite(text, place.clone(), old, new).ok_or_else(unsure)?;
    Ok((place, replacement))
}

/// `new` with the file's indentation and line ends. A line that `old` has too keeps the file's bytes.
fn rewrite(text: &[u8], place: Range<usize>, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let mut line_end = line_end_near(text, place.start);
    let [mut found, old, new] =
        [&text[place], old, new].map(|text| lines(text).collect::<Vec<_>>());
    // Blanks at the end of `old` can stand for an empty line.
    found.resize(
        old.len(),
        Line {
            text: b"",
            end: b"",
        },
    );
    let indents = Indents::between(&old, &found)?;
    let [old_texts, new_texts] =
        [&old, &new].map(|lines| lines.iter().map(|line| line.text).collect::<Vec<_>>());
    let mut written = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let mut replaced = found[change.old_range()].iter();
        for line in &new[change.new_range()] {
            let replaced = replaced.next();
            match replaced {
                Some(kept) if change.tag() == DiffTag::Equal => {
                    written.extend_from_slice(kept.text)
                }
                _ => written.extend(indents.apply(line.text)?),
            }
            line_end = replaced
                .map(|line| line.end)
                .filter(|end| !end.is_empty())
                .unwrap_or(line_end);
            // A lone CR is written on purpose.
            written.extend_from_slice(if line.end.ends_with(b"\n") {
                line_end
            } else {
                line.end
            });
        }
    }
    Some(written)
}

/// The end of the line at `offset`, or of the last line that has one.
fn line_end_near(text: &[u8], offset: usize) -> &[u8] {
    let next = lines(&text[offset..])
        .next()
        .filter(|line| !line.end.is_empty());
    next.or_else(|| lines(text).filter(|line| !line.end.is_empty()).last())
        .map_or(b"\n", |line| line.end)
}
