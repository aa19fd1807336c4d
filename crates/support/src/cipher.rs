//! JSON that only the holder of a key can read or alter.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::random;

pub struct Key(LessSafeKey);

impl Key {
    pub fn new(bytes: &[u8; 32]) -> Self {
        let key = UnboundKey::new(&CHACHA20_POLY1305, bytes).expect("its keys have 32 bytes");
        Self(LessSafeKey::new(key))
    }

    /// What is sealed opens only with the same `binding`.
    pub fn seal(&self, value: &impl Serialize, binding: &str) -> serde_json::Result<Vec<u8>> {
        let nonce = random::bytes::<NONCE_LEN>();
        let mut sealed = serde_json::to_vec(value)?;
        let unique = Nonce::assume_unique_for_key(nonce);
        (self.0)
            .seal_in_place_append_tag(unique, Aad::from(binding), &mut sealed)
            .expect("it is far shorter than the cipher's limit");
        sealed.extend(nonce);
        Ok(sealed)
    }

    pub fn open<T: DeserializeOwned>(&self, sealed: &[u8], binding: &str) -> Option<T> {
        let (sealed, nonce) = sealed.split_last_chunk()?;
        let (nonce, mut sealed) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        let json = self.0.open_in_place(nonce, Aad::from(binding), &mut sealed);
        serde_json::from_slice(json.ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_value_opens_only_unchanged_and_with_its_key_and_binding() {
        let [key, other] = [1, 2].map(|byte| Key::new(&[byte; 32]));
        let sealed = key.seal(&"token", "first").unwrap();
        assert_eq!(key.open::<String>(&sealed, "first").unwrap(), "token");
        assert_ne!(sealed, key.seal(&"token", "first").unwrap());
        assert_eq!(key.open::<String>(&sealed, "second"), None);
        assert_eq!(other.open::<String>(&sealed, "first"), None);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!(key.open::<String>(&changed, "first"), None);
            assert_eq!(key.open::<String>(&sealed[..at], "first"), None);
        }
    }
}
