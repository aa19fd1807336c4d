//! Splits input into lines, looking at each byte once and never holding much more than one line.

use std::io::{self, Read};

const READ_SIZE: usize = 64 << 10;
/// A buffer that grew past this is given back once it is empty.
const KEPT_SIZE: usize = 4 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Whole(&'a [u8]),
    /// Told as soon as it is known. The rest of the line is skipped.
    TooLong,
}

pub struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    /// `start..end` is unread, and `start..searched` holds no line end.
    start: usize,
    searched: usize,
    end: usize,
    is_skipping: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            buffer: vec![0; READ_SIZE],
            start: 0,
            searched: 0,
            end: 0,
            is_skipping: false,
        }
    }

    /// Waits for more input. False at its end, which also ends the last line.
    pub fn fill(&mut self) -> io::Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.searched -= self.start;
            self.end -= self.start;
            self.start = 0;
            if self.end == 0 && self.buffer.len() > KEPT_SIZE {
                self.buffer = vec![0; READ_SIZE];
            }
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(self.end + self.end.min(KEPT_SIZE), 0);
        }
        let count = self.input.read(&mut self.buffer[self.end..])?;
        if count == 0 {
            self.buffer[self.end] = b'\n';
        }
        self.end += count.max(1);
        Ok(count > 0)
    }

    /// The next line that is not blank, if it has arrived.
    pub fn next(&mut self, limit: u64) -> Option<Line<'_>> {
        loop {
            let start = self.start;
            let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..self.end]) else {
                self.searched = self.end;
                if !self.is_skipping && (self.end - start) as u64 <= limit {
                    return None;
                }
                self.start = self.end;
                return (!std::mem::replace(&mut self.is_skipping, true)).then_some(Line::TooLong);
            };
            let end = self.searched + offset;
            (self.start, self.searched) = (end + 1, end + 1);
            if std::mem::take(&mut self.is_skipping) {
                continue;
            }
            if (end - start) as u64 > limit {
                return Some(Line::TooLong);
            }
            if !self.buffer[start..end].iter().all(u8::is_ascii_whitespace) {
                return Some(Line::Whole(&self.buffer[start..end]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    struct Trickle<'a>(std::slice::Chunks<'a, u8>);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.next().unwrap_or_default().read(buffer)
        }
    }

    #[test]
    fn an_endless_line_is_not_held() {
        let mut lines = Lines::new(io::repeat(b'a').take(64 << 20));
        let mut refusals = 0;
        while lines.fill().unwrap() {
            refusals += usize::from(lines.next(100_000) == Some(Line::TooLong));
            assert!(lines.buffer.len() <= 200_000);
        }
        assert_eq!(refusals, 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_lines_are_the_same_however_they_arrive(text in "[ab\n]{0,60}", size in 1..20usize) {
            let mut lines = Lines::new(Trickle(text.as_bytes().chunks(size)));
            let mut found = Vec::new();
            let mut has_more = true;
            while has_more {
                has_more = lines.fill().unwrap();
                while let Some(line) = lines.next(4) {
                    found.push(match line {
                        Line::Whole(line) => Some(line.to_vec()),
                        Line::TooLong => None,
                    });
                }
            }
            let expected = text.lines().filter(|line| !line.is_empty());
            let expected: Vec<_> = expected.map(|line| (line.len() <= 4).then(|| line.as_bytes().to_vec())).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
