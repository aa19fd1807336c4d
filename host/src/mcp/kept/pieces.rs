//! Where a long text is cut.

/// Pieces of up to `size` bytes, which end with a line where that leaves them at least half full.
pub fn split(mut text: &str, size: usize) -> Vec<&str> {
    let size = size.max(char::MAX.len_utf8());
    let mut pieces = Vec::new();
    while text.len() > size {
        let most = text.floor_char_boundary(size);
        let line_end = text[..most].rfind('\n').filter(|at| *at >= size / 2);
        let piece;
        (piece, text) = text.split_at(line_end.map_or(most, |at| at + 1));
        pieces.push(piece);
    }
    pieces.push(text);
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_are_the_text_and_none_is_too_long(text in "[aé😀\n]{1,80}", size in 4..20usize) {
            let pieces = split(&text, size);
            prop_assert!(pieces.iter().all(|piece| (1..=size).contains(&piece.len())));
            prop_assert_eq!(pieces.concat(), text);
        }
    }
}
