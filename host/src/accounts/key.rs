//! The key that seals tokens. It lies outside the store, so a copy of the store gives none away.

use std::io;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce};
use ring::hkdf::{HKDF_SHA256, Salt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Result};
use crate::config::{Home, Template};
use crate::{disk, random};

const MIN_CHARACTERS: usize = 32;

pub struct Key(LessSafeKey);

impl Key {
    /// The key that `accounts.key` names, or else the home's own.
    pub fn load(setting: Option<&Template>, home: &Home) -> Result<Self> {
        let text = match setting {
            Some(template) => template.resolve(home)?,
            None => of_home(home).map_err(Error::KeyFile)?,
        };
        Self::derive(text.trim()).ok_or(Error::ShortKey(MIN_CHARACTERS))
    }

    fn derive(text: &str) -> Option<Self> {
        let secret = Salt::new(HKDF_SHA256, b"cubby accounts").extract(text.as_bytes());
        let key = secret.expand(&[], &CHACHA20_POLY1305).ok()?;
        (text.len() >= MIN_CHARACTERS).then(|| Self(LessSafeKey::new(key.into())))
    }

    /// What is sealed opens only with the same `binding`.
    pub fn seal(&self, value: &impl Serialize, binding: &str) -> Vec<u8> {
        let nonce = random::bytes::<NONCE_LEN>();
        let mut sealed = serde_json::to_vec(value).expect("what is sealed is JSON");
        let unique = Nonce::assume_unique_for_key(nonce);
        (self.0)
            .seal_in_place_append_tag(unique, Aad::from(binding), &mut sealed)
            .expect("it is far shorter than the cipher's limit");
        sealed.extend(nonce);
        sealed
    }

    pub fn open<T: DeserializeOwned>(&self, sealed: &[u8], binding: &str) -> Option<T> {
        let (sealed, nonce) = sealed.split_last_chunk()?;
        let (nonce, mut sealed) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        let json = self.0.open_in_place(nonce, Aad::from(binding), &mut sealed);
        serde_json::from_slice(json.ok()?).ok()
    }
}

/// Made at first use, by one process.
fn of_home(home: &Home) -> io::Result<String> {
    let file = home.data.join("accounts.key");
    if let Some(text) = disk::read_if_present(&file)? {
        return Ok(text);
    }
    let _lock = disk::lock(&file.with_extension("lock"))?;
    if !file.try_exists()? {
        disk::write_private(&file, hex::encode(random::bytes::<32>()).as_bytes())?;
    }
    std::fs::read_to_string(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_value_opens_only_unchanged_and_with_its_key_and_binding() {
        let [key, other] = ["a", "b"].map(|text| Key::derive(&text.repeat(32)).unwrap());
        let sealed = key.seal(&"token", "first");
        assert_eq!(key.open::<String>(&sealed, "first").unwrap(), "token");
        assert_ne!(sealed, key.seal(&"token", "first"));
        assert_eq!(key.open::<String>(&sealed, "second"), None);
        assert_eq!(other.open::<String>(&sealed, "first"), None);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!(key.open::<String>(&changed, "first"), None);
            assert_eq!(key.open::<String>(&sealed[..at], "first"), None);
        }
        assert!(Key::derive("too short").is_none());
    }
}
