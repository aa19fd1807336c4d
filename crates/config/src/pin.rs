//! Which file a plugin's table is for.

use std::fmt;
use std::str::FromStr;

use cubby_model::Digest;
use minisign::PublicKey;
use serde::{Deserialize, Serialize};

use super::PluginConfig;

/// The keys `digest`, `keys` and `signature`. The default admits any file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub digest: Option<Digest>,
    /// If there are any, one of them must have made `signature`.
    pub keys: Vec<TrustedKey>,
    /// The text of a `.minisig` file.
    pub signature: Option<String>,
}

impl PluginConfig {
    /// Whether the two differ in no more than an update changes: the digest and its signature.
    pub fn is_same_but_for_version(&self, other: &Self) -> bool {
        let mut updated = self.clone();
        updated.pin.digest.clone_from(&other.pin.digest);
        updated.pin.signature.clone_from(&other.pin.signature);
        updated == *other
    }
}

/// A minisign public key, in Base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TrustedKey(String);

#[derive(Debug, thiserror::Error)]
#[error("a minisign public key is 56 characters of Base64: the last line of its .pub file")]
pub struct InvalidKey;

impl TrustedKey {
    pub fn public_key(&self) -> PublicKey {
        PublicKey::from_base64(&self.0).expect("it was checked when it was read")
    }
}

impl From<&PublicKey> for TrustedKey {
    fn from(key: &PublicKey) -> Self {
        Self(key.to_base64())
    }
}

impl FromStr for TrustedKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let key = PublicKey::from_base64(text).map_err(|_| InvalidKey)?;
        Ok(Self::from(&key))
    }
}

cubby_model::try_from_string!(TrustedKey);

impl fmt::Display for TrustedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
