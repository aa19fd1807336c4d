//! What tells one file's content from every other's.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const ALGORITHM: &str = "sha256:";

/// A SHA-256, written as OCI writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

#[derive(Debug, thiserror::Error)]
#[error("a digest is `{ALGORITHM}` and 64 hexadecimal digits")]
pub struct InvalidDigest;

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let sum = ring::digest::digest(&ring::digest::SHA256, bytes);
        Self(ALGORITHM.to_owned() + &hex::encode(sum))
    }

    pub fn hex(&self) -> &str {
        &self.0[ALGORITHM.len()..]
    }
}

/// Also takes the digits alone, as `sha256sum` prints them.
impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, InvalidDigest> {
        let hex = text.strip_prefix(ALGORITHM).unwrap_or(text);
        let is_sum = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_sum
            .then(|| Self(ALGORITHM.to_owned() + &hex.to_ascii_lowercase()))
            .ok_or(InvalidDigest)
    }
}

crate::try_from_string!(Digest);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
