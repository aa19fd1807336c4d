//! Untrusted text, made fit to show to a person.

use std::borrow::Cow;
use std::fmt::Write;

/// Writes what misleads as an escape, but for the characters that are `kept`.
pub fn escape(text: &str, kept: &[char]) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if misleads(c) && !kept.contains(&c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// In JSON, what misleads and is not white space can only stand inside a string.
pub fn escape_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\r' => safe.push(' '),
            _ if misleads(c) && !c.is_ascii_whitespace() => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = write!(safe, "\\u{unit:04x}");
                }
            }
            _ => safe.push(c),
        }
    }
    safe
}

/// At most `max_bytes` of `text`, and a mark if there was more.
pub fn shorten(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.floor_char_boundary(max_bytes) {
        end if end < text.len() => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// One argument of a command that is safe to paste, or none if shells differ on its characters.
pub fn shell_word(value: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-:@+".contains(c);
    let is_quotable = |c: char| is_plain(c) || (" \"#$&()*,;<=>?[]^`{|}~!%".contains(c));
    if value.is_empty() || value.starts_with('-') || !value.chars().all(is_quotable) {
        return None;
    }
    let quote = if value.chars().all(is_plain) { "" } else { "'" };
    Some(format!("{quote}{value}{quote}"))
}

/// Controls, what reorders or breaks a line, and what is invisible and no part of any script.
fn misleads(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
}
