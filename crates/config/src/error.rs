//! Why `cubby.toml` can't be used.

use std::io;
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::nearest;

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
    #[error(
        "{} is new or has changed, and grants nothing until you accept it. To review it, run: cubby sync",
        file.display()
    )]
    NotAccepted { file: PathBuf },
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

    pub fn at<T>(place: &Spanned<T>, message: impl ToString) -> Self {
        let (offset, message) = (place.span().start, message.to_string());
        Self { offset, message }
    }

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
    fn from(mut error: toml::de::Error) -> Self {
        // The key is to be had only from the text of an error that lacks its input.
        error.set_input(None);
        let text = error.to_string();
        let key = text.strip_prefix(error.message()).unwrap_or_default();
        Self {
            offset: error.span().unwrap_or_default().start,
            message: reword(error.message(), key.trim().strip_prefix("in ")),
        }
    }
}

/// serde's sentences use Rust's words, and quote the value, which may be a secret.
fn reword(message: &str, key: Option<&str>) -> String {
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    if let Some(unknown) = found.strip_prefix("unknown field ") {
        let known = expected.split('`').skip(1).step_by(2);
        return match nearest(unknown.trim_matches('`'), known) {
            Some(known) => format!("unknown key {unknown}; did you mean `{known}`?"),
            None => format!("unknown key {unknown}; here it can be {expected}"),
        };
    }
    let Some(key) = key else {
        return message.to_owned();
    };
    if let Some(missing) = message.strip_prefix("missing field ") {
        return format!("{key} needs {missing}");
    }
    let mismatches = ["invalid type:", "invalid value:", "unknown variant"];
    match expected {
        _ if !mismatches.iter().any(|it| found.starts_with(it)) => format!("{key}: {message}"),
        "a string" => format!("{key} must be text in quotes"),
        "a boolean" => format!("{key} must be true or false, without quotes"),
        "a sequence" => format!("{key} must be a list in square brackets"),
        "a map" | "an object" => format!("{key} must be a table"),
        _ => format!("{key} must be {expected}"),
    }
}
