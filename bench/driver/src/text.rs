//! Seeded inputs, the same in every run.

use fastrand::Rng;

pub const KB: usize = 1000;
pub const MIB: usize = 1 << 20;

const WORDS: &[&str] = &[
    "the",
    "a",
    "of",
    "and",
    "to",
    "in",
    "is",
    "that",
    "for",
    "with",
    "on",
    "each",
    "request",
    "server",
    "returns",
    "value",
    "before",
    "after",
    "file",
    "folder",
    "change",
    "result",
    "list",
    "reads",
    "writes",
    "when",
    "error",
    "message",
    "client",
    "number",
    "between",
    "function",
    "configuration",
    "default",
];

/// What JSON has to escape, or UTF-8 needs several bytes for.
const ODD_WORDS: &[&str] = &[
    "\"quoted\"",
    "\"name\":",
    "C:\\Users",
    "\tindented",
    "café",
    "Größe",
    "日本語",
    "→",
    "🙂",
];

/// Exactly `size` bytes of text in short lines, with one odd word in thirty.
/// It ends in a full stop, as servers differ on whether a last line break starts a line.
pub fn prose(size: usize) -> String {
    let mut rng = Rng::with_seed(1);
    let mut text = String::with_capacity(size);
    loop {
        let words = if rng.u8(..30) == 0 { ODD_WORDS } else { WORDS };
        let word = words[rng.usize(..words.len())];
        if text.len() + word.len() + 1 >= size {
            break;
        }
        text.push_str(word);
        text.push(if rng.u8(..12) == 0 { '\n' } else { ' ' });
    }
    text.push_str(&".".repeat(size - text.len()));
    text
}

pub fn sentence(rng: &mut Rng, words: usize) -> String {
    let words: Vec<_> = (0..words)
        .map(|_| WORDS[rng.usize(..WORDS.len())])
        .collect();
    words.join(" ")
}

/// `12345` as `12,345`.
pub fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
