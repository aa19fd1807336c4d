//! Why `cubby.toml` can't be used.

use std::io;
use std::path::{Path, PathBuf};

/// Each message is complete: none has a source to print after it.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("can't read {}: {cause}", file.display())]
    Read { file: PathBuf, cause: io::Error },
    #[error("can't write {}: {cause}", file.display())]
    Write { file: PathBuf, cause: io::Error },
    #[error("{}:{line}: {message}\n  {line} | {excerpt}", file.display())]
    Invalid {
        file: PathBuf,
        line: usize,
        message: String,
        excerpt: String,
    },
    #[error("{} is unchanged, as it would no longer load: {message}", file.display())]
    BadEdit { file: PathBuf, message: String },
}

/// What is wrong, and at which byte of the text.
#[derive(Debug)]
pub(super) struct ParseError {
    pub offset: usize,
    pub message: String,
}

impl ParseError {
    const MAX_EXCERPT_BYTES: usize = 200;

    pub fn locate(self, file: &Path, text: &str) -> ConfigError {
        // What is missing at the end of the file is missing from its last line.
        let offset = text.floor_char_boundary(self.offset.min(text.trim_end().len()));
        let line = text[..offset].matches('\n').count();
        let excerpt = text.lines().nth(line).unwrap_or_default();
        let excerpt = excerpt.trim_start_matches('\u{feff}').trim();
        let end = excerpt.floor_char_boundary(Self::MAX_EXCERPT_BYTES.min(harmless_bytes(excerpt)));
        let ellipsis = if end < excerpt.len() { "…" } else { "" };
        ConfigError::Invalid {
            file: file.to_owned(),
            line: line + 1,
            message: self.message,
            excerpt: format!("{}{ellipsis}", &excerpt[..end]),
        }
    }
}

/// How much of `line` comes before what may be a secret: a password, as in the store's URL, or a
/// URL's path, as in a webhook's.
fn harmless_bytes(line: &str) -> usize {
    let host = line.find("://").map(|at| at + 3);
    let end = if line.contains('@') || line.contains("password=") {
        host.or(line.find('"'))
    } else {
        host.and_then(|host| Some(host + line[host..].find(['/', '?'])? + 1))
    };
    end.unwrap_or(line.len())
}

impl From<toml::de::Error> for ParseError {
    fn from(error: toml::de::Error) -> Self {
        Self {
            offset: error.span().unwrap_or_default().start,
            message: error.message().to_owned(),
        }
    }
}
