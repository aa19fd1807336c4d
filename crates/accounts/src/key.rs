//! The key that seals tokens. It lies outside the store, so a copy of the store gives none away.

use std::io;

use cubby_config::{Home, Template};
use cubby_platform::disk;
use cubby_support::cipher::Key;
use cubby_support::random;
use ring::hkdf::{HKDF_SHA256, Salt};

use super::{Error, Result};

const MIN_CHARACTERS: usize = 32;

/// The key that `accounts.key` names, or else the home's own. It is read at each use, so that a
/// changed one takes effect in every process at once.
pub fn load(setting: Option<&Template>, home: &Home) -> Result<Key> {
    let text = match setting {
        Some(template) => template.resolve(home)?,
        None => of_home(home).map_err(Error::KeyFile)?,
    };
    derive(text.trim()).ok_or(Error::ShortKey(MIN_CHARACTERS))
}

fn derive(text: &str) -> Option<Key> {
    let secret = Salt::new(HKDF_SHA256, b"cubby accounts").extract(text.as_bytes());
    let mut bytes = [0; 32];
    secret
        .expand(&[], HKDF_SHA256)
        .ok()?
        .fill(&mut bytes)
        .ok()?;
    (text.len() >= MIN_CHARACTERS).then(|| Key::new(&bytes))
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
    fn a_key_depends_on_its_text_which_has_to_be_long() {
        let [key, same, other] = ["a", "a", "b"].map(|text| derive(&text.repeat(32)).unwrap());
        let sealed = key.seal(&"token", "").unwrap();
        assert_eq!(same.open::<String>(&sealed, "").unwrap(), "token");
        assert_eq!(other.open::<String>(&sealed, ""), None);
        assert!(derive("too short").is_none());
    }
}
