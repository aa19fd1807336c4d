//! The secrets that a person has stored.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::SystemTime;
use std::{fmt, fs};

use cubby_platform::disk;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Home;

const VERSION: u32 = 1;
const EXTENSION: &str = ".json";

/// Safe in a path and a shell, and in lower case, so that it names one file on every system.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct SecretName(String);

#[derive(Debug, thiserror::Error)]
#[error("a secret's name is 1 to 128 ASCII letters, digits, `-` and `_`, and can't start with `-`")]
pub struct InvalidSecretName;

/// Each secret is a file of its own, replaced whole, so processes need no lock to share them.
#[derive(Debug)]
pub struct Secrets {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    value: String,
}

impl Secrets {
    pub fn of(home: &Home) -> Self {
        let folder = home.data.join("secrets");
        Self { folder }
    }

    pub fn get(&self, name: &SecretName) -> io::Result<Option<String>> {
        let Some(text) = disk::read_if_present(&self.file(name))? else {
            return Ok(None);
        };
        match serde_json::from_str::<Record>(&text) {
            Ok(record) if record.version == VERSION => Ok(Some(record.value)),
            // The parser's own message may quote the file.
            _ => Err(io::Error::new(
                ErrorKind::InvalidData,
                "its file is damaged, or from a later version of cubby",
            )),
        }
    }

    pub fn set(&self, name: &SecretName, value: &str) -> io::Result<()> {
        let record = Record {
            version: VERSION,
            value: value.to_owned(),
        };
        disk::write_private(&self.file(name), &serde_json::to_vec(&record)?)
    }

    /// Whether there was such a secret.
    pub fn remove(&self, name: &SecretName) -> io::Result<bool> {
        disk::remove(&self.file(name))
    }

    /// In alphabetical order.
    pub fn names(&self) -> io::Result<Vec<SecretName>> {
        let name = |file: PathBuf| {
            file.file_name()?
                .to_str()?
                .strip_suffix(EXTENSION)?
                .parse()
                .ok()
        };
        let files = disk::list_if_present(&self.folder)?;
        Ok(files.into_iter().filter_map(name).sorted().collect())
    }

    /// When a secret was last set or removed.
    pub fn last_change(&self) -> Option<SystemTime> {
        fs::metadata(&self.folder).ok()?.modified().ok()
    }

    fn file(&self, name: &SecretName) -> PathBuf {
        self.folder.join(format!("{name}{EXTENSION}"))
    }
}

impl FromStr for SecretName {
    type Err = InvalidSecretName;

    fn from_str(text: &str) -> Result<Self, InvalidSecretName> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if (1..=128).contains(&text.len()) && !text.starts_with('-') && text.chars().all(is_allowed)
        {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(InvalidSecretName)
        }
    }
}

impl fmt::Display for SecretName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_understood_is_not_quoted_in_the_error() {
        let folder = tempfile::tempdir().unwrap();
        let secrets = Secrets::of(&Home::at(folder.path()));
        let name = "key".parse().unwrap();
        for content in [r#""hunter2""#, r#"{"version":2,"value":"hunter2"}"#] {
            disk::write_private(&secrets.file(&name), content.as_bytes()).unwrap();
            let error = secrets.get(&name).unwrap_err();
            assert!(!format!("{error:?}").contains("hunter2"));
        }
    }
}
