//! The memory that JSON takes as a tree, judged from its text.

use serde_json::value::RawValue;

use super::metered::MAX_ERROR_BYTES;

/// Keys count too. A tree of this many takes 70 to 180 MiB, apart from its strings.
pub const MAX_VALUES: usize = 1_000_000;
/// With the spare room of a growing array, or of a small object.
const BYTES_PER_VALUE: usize = 224;
/// The tree's strings, the parser's buffer, and the levels of a converted value.
const COPIES_OF_TEXT: usize = 6;

/// An upper estimate of the bytes that checking or converting `json` takes, beside its own text.
pub fn footprint(json: &RawValue) -> u64 {
    let text = json.get();
    // Strings count too, since JSON in one may be converted. An escape can hide any of the others.
    let is_mark = |byte: &u8| matches!(byte, b',' | b':' | b'[' | b'{' | b'\\');
    let values = 1 + text.bytes().filter(is_mark).count();
    let tree = values.min(MAX_VALUES) * BYTES_PER_VALUE;
    (tree + COPIES_OF_TEXT * text.len() + MAX_ERROR_BYTES) as u64
}

pub fn has_too_many_values(json: &RawValue) -> bool {
    json.get().len() > MAX_VALUES && values_and_keys(json) > MAX_VALUES
}

fn values_and_keys(json: &RawValue) -> usize {
    let (mut bytes, mut count, mut previous) = (json.get().bytes(), 1, 0);
    while let Some(byte) = bytes.find(|byte| !byte.is_ascii_whitespace()) {
        match byte {
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
                    bytes.next();
                }
            }
            b',' | b':' => count += 1,
            b']' | b'}' if !matches!(previous, b'[' | b'{') => count += 1,
            _ => {}
        }
        previous = byte;
    }
    count
}
