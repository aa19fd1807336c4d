//! Where a long text is cut.

/// How much text a reply may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartSize {
    pub bytes: usize,
    pub lines: usize,
    /// Whether the bytes are those of the text as a JSON string.
    pub counts_escapes: bool,
}

impl PartSize {
    /// A token takes at least a byte, so with its note a part never passes 25,000 tokens.
    pub const DEFAULT: Self = Self::of_bytes(24_000);

    pub const fn of_bytes(bytes: usize) -> Self {
        Self {
            bytes,
            lines: usize::MAX,
            counts_escapes: false,
        }
    }

    pub fn holds<'a>(self, texts: impl Iterator<Item = &'a str>) -> bool {
        self.first_excess(texts.flat_map(str::bytes)).is_none()
    }

    /// Pieces that end with a line where that leaves them at least half full.
    pub fn split(self, mut text: &str) -> Vec<&str> {
        let mut pieces = Vec::new();
        while let Some(excess) = self.first_excess(text.bytes()) {
            let most = text.floor_char_boundary(excess);
            let most = most.max(text.ceil_char_boundary(1));
            let line_end = text[..most].rfind('\n').filter(|at| *at >= most / 2);
            let piece;
            (piece, text) = text.split_at(line_end.map_or(most, |at| at + 1));
            pieces.push(piece);
        }
        if !text.is_empty() || pieces.is_empty() {
            pieces.push(text);
        }
        pieces
    }

    /// The position of the first byte that does not fit.
    fn first_excess(self, mut text: impl Iterator<Item = u8>) -> Option<usize> {
        let (mut bytes, mut lines) = (0, 0);
        text.position(|byte| {
            bytes += match byte {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' if self.counts_escapes => 2,
                ..b' ' if self.counts_escapes => 6,
                _ => 1,
            };
            lines += usize::from(byte == b'\n');
            bytes > self.bytes || lines > self.lines
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_are_the_text_and_none_is_too_long(
            text in "[aé😀\n\"\u{1}]{1,80}",
            bytes in 6..20usize,
            lines in 1..9usize,
            counts_escapes: bool,
        ) {
            let pieces = PartSize { bytes, lines, counts_escapes }.split(&text);
            for piece in &pieces {
                let escaped = serde_json::to_string(piece).unwrap().len() - 2;
                let size = if counts_escapes { escaped } else { piece.len() };
                prop_assert!((1..=bytes).contains(&size));
                prop_assert!(piece.matches('\n').count() <= lines);
            }
            prop_assert_eq!(pieces.concat(), text);
        }
    }
}
