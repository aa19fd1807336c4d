//! Lines, which end in LF, CRLF or CR.

/// A line's text, and its end, which only the last line can lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub end: &'a [u8],
}

impl Line<'_> {
    pub fn size(&self) -> usize {
        self.text.len() + self.end.len()
    }
}

pub fn lines(mut bytes: &[u8]) -> impl Iterator<Item = Line<'_>> {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let (text, rest) =
            bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
        let end;
        (end, bytes) = rest.split_at(if rest.starts_with(b"\r\n") {
            2
        } else {
            rest.len().min(1)
        });
        Some(Line { text, end })
    })
}

/// The number, from 1, of the line that has the byte at `offset`.
pub fn number_at(bytes: &[u8], offset: usize) -> usize {
    1 + lines(&bytes[..offset])
        .filter(|line| !line.end.is_empty())
        .count()
}
