//! A property of some code, as both libFuzzer and `cargo test` can try it.

#![allow(dead_code, reason = "each crate that includes this uses a part")]

use std::slice::Split;

#[cfg(test)]
#[path = "replay.rs"]
pub mod replay;

/// Stands between the fields of an input.
pub const SEPARATOR: u8 = 0x1f;

pub struct Check {
    /// Panics if the property does not hold. Gives none for an input of which it says nothing.
    pub run: fn(&mut Input) -> Option<()>,
    /// Inputs to start from, field by field.
    pub seeds: &'static [&'static [&'static str]],
    /// Pieces to put into inputs, with spaces between them.
    pub words: &'static str,
}

impl Check {
    pub fn seeds(&self) -> impl Iterator<Item = Vec<u8>> {
        let separator = char::from(SEPARATOR).to_string();
        let seeds = self.seeds.iter();
        seeds.map(move |fields| fields.join(&separator).into_bytes())
    }

    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.words.split_ascii_whitespace().map(str::as_bytes)
    }

    pub fn attempt(&self, input: &[u8]) -> Option<()> {
        (self.run)(&mut Input(input.split(|byte| *byte == SEPARATOR)))
    }
}

/// Each method takes the next field.
pub struct Input<'a>(Split<'a, u8, fn(&u8) -> bool>);

impl<'a> Input<'a> {
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        self.0.next()
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// The field's digits, modulo `bound`.
    pub fn number(&mut self, bound: usize) -> Option<usize> {
        let digits = self.bytes()?.iter().filter(|byte| byte.is_ascii_digit());
        Some(digits.fold(0, |sum, digit| {
            (sum * 10 + usize::from(digit - b'0')) % bound
        }))
    }
}
