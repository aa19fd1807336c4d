//! Patterns for paths. They are matched as they stand: compiling one would cost more than most calls.

use cubby_sdk::{Error, Explain, Result};

pub struct Glob {
    pattern: Vec<u8>,
    /// The matcher takes a byte for a character. So for `?` and `[…]`, text is narrowed to one byte a
    /// character, by its rank among these: the pattern's own characters beyond ASCII.
    alphabet: Option<Vec<char>>,
}

impl Glob {
    /// Matches a whole path.
    pub fn new(pattern: &str) -> Result<Self> {
        fast_glob::validate(pattern).explain(format_args!("{pattern} is not a glob"))?;
        if pattern.contains('(') && pattern.contains('|') {
            return Err(Error::invalid(format!(
                "{pattern} is not a glob. Write alternatives as {{a,b}}."
            )));
        }
        let mut alphabet: Vec<_> = pattern.chars().filter(|char| !char.is_ascii()).collect();
        alphabet.sort_unstable();
        alphabet.dedup();
        // Each takes two of the 128 bytes beyond ASCII: one for itself, one for all up to the next.
        Ok(if pattern.contains(['?', '[']) && alphabet.len() < 64 {
            Self {
                pattern: narrow(pattern, &alphabet),
                alphabet: Some(alphabet),
            }
        } else {
            Self {
                pattern: pattern.into(),
                alphabet: None,
            }
        })
    }

    /// Matches the end of a path, at any depth.
    pub fn anywhere(pattern: &str) -> Result<Self> {
        if pattern.starts_with('!') || pattern.starts_with("**/") {
            return Self::new(pattern);
        }
        // `build/` means all that is in `build`.
        Self::new(&format!(
            "**/{pattern}{}",
            if pattern.ends_with('/') { "*" } else { "" }
        ))
    }

    pub fn each(patterns: &[String], make: fn(&str) -> Result<Self>) -> Result<Vec<Self>> {
        patterns.iter().map(|pattern| make(pattern)).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        match &self.alphabet {
            Some(alphabet) if !path.is_ascii() => {
                fast_glob::glob_match(&self.pattern, narrow(path, alphabet))
            }
            _ => fast_glob::glob_match(&self.pattern, path),
        }
    }

    /// How many folders deep a match can lie.
    pub fn depth(&self) -> usize {
        if self.pattern.starts_with(b"!") || self.pattern.windows(2).any(|pair| pair == b"**") {
            return usize::MAX;
        }
        self.pattern.iter().filter(|byte| **byte == b'/').count()
    }
}

fn narrow(text: &str, alphabet: &[char]) -> Vec<u8> {
    let byte = |char: char| match alphabet.binary_search(&char) {
        _ if char.is_ascii() => char as u8,
        Ok(rank) => 0x81 + 2 * rank as u8,
        Err(rank) => 0x80 + 2 * rank as u8,
    };
    text.chars().map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_a_character_not_a_byte() {
        let matches = |pattern, path| Glob::new(pattern).unwrap().matches(path);
        assert!(matches("caf?.txt", "café.txt"));
        assert!(matches("[а-я]?*é", "ж日本é"));
        assert!(!matches("[а-я]", "Ж"));
        assert!(!matches("?é", "aè"));
    }

    #[test]
    fn a_pattern_that_would_never_match_as_meant_is_refused() {
        for pattern in ["*.{js,ts", "[a", "*.@(js|ts)"] {
            assert!(Glob::new(pattern).is_err(), "{pattern}");
        }
    }
}
