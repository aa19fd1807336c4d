//! Signatures, as `minisign` makes and verifies them.

use std::io::Cursor;
use std::path::Path;

use cubby_config::TrustedKey;
use heck::ToKebabCase;
use minisign::{PublicKey, SecretKey, SignatureBox};

/// Goes on the name of a file to give that of its signature.
pub const SUFFIX: &str = ".minisig";
/// More than minisign's longest comments and signature together.
pub const MAX_BYTES: usize = 32 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Untrusted {
    #[error("it is not signed, and a key is named for it")]
    Unsigned,
    #[error("its signature is not in minisign's format")]
    Malformed,
    #[error("it is signed by a key that is not named for it")]
    UnknownKey,
    #[error("its signature does not fit it: it was changed after it was signed")]
    Changed,
    #[error("it was signed as {signed:?}, not as {expected:?}: another plugin is in its place")]
    Swapped { signed: String, expected: String },
}

/// A signature that has been verified.
pub struct Signature(SignatureBox);

impl Signature {
    /// The trusted comment is the one that `minisign -S` writes, which names the file.
    pub fn make(key: &SecretKey, component: &[u8], file_name: &str) -> minisign::Result<Self> {
        let now = jiff::Timestamp::now().as_second();
        let trusted = format!("timestamp:{now}\tfile:{file_name}\thashed");
        let untrusted = Some("signature from cubby");
        minisign::sign(None, key, component, Some(&trusted), untrusted).map(Self)
    }

    pub fn verify(
        text: Option<&str>,
        component: &[u8],
        keys: &[TrustedKey],
    ) -> Result<Self, Untrusted> {
        let (signature, key) = signer(text, keys)?;
        let (quiet, output, allow_legacy) = (true, false, false);
        let data = Cursor::new(component);
        minisign::verify(&key, &signature, data, quiet, output, allow_legacy)
            .map_err(|_| Untrusted::Changed)?;
        Ok(Self(signature))
    }

    /// One key signs many plugins, so a good signature alone does not say which this is.
    pub fn check_name(&self, file_name: &str) -> Result<(), Untrusted> {
        let comment = self.0.trusted_comment().unwrap_or_default();
        let mut fields = comment.split('\t');
        let signed = fields.find_map(|field| field.strip_prefix("file:"));
        let stem = |name: &str| {
            let stem = Path::new(name).file_stem().unwrap_or_default();
            stem.to_string_lossy().to_kebab_case()
        };
        if signed.is_some_and(|signed| stem(signed) == stem(file_name)) {
            return Ok(());
        }
        Err(Untrusted::Swapped {
            signed: signed.unwrap_or(&comment).to_owned(),
            expected: file_name.to_owned(),
        })
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }
}

/// Whether the signature says that one of `keys` made it.
pub fn claims_one_of(text: &str, keys: &[TrustedKey]) -> bool {
    signer(Some(text), keys).is_ok()
}

fn signer(text: Option<&str>, keys: &[TrustedKey]) -> Result<(SignatureBox, PublicKey), Untrusted> {
    let text = text.ok_or(Untrusted::Unsigned)?;
    let signature = SignatureBox::from_string(text.trim_start_matches('\u{feff}').trim_start())
        .map_err(|_| Untrusted::Malformed)?;
    let mut keys = keys.iter().map(TrustedKey::public_key);
    let key = keys.find(|key| key.keynum() == signature.keynum());
    Ok((signature, key.ok_or(Untrusted::UnknownKey)?))
}

#[cfg(test)]
mod tests {
    use minisign::{KeyAlgorithm, KeyPair};

    use super::*;

    #[test]
    fn a_signature_holds_for_its_key_its_bytes_and_its_name_alone() {
        let pair = || KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519).unwrap();
        let (signer, other) = (pair(), pair());
        let keys = [&other.pk, &signer.pk].map(TrustedKey::from);
        let text = Signature::make(&signer.sk, b"code", "My_Notes.wasm");
        let text = text.unwrap().text();
        let check = |text: &str, component: &[u8], keys, name| {
            Signature::verify(Some(text), component, keys)?.check_name(name)
        };

        let as_windows_saves = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for text in [&text, &as_windows_saves] {
            assert_eq!(check(text, b"code", &keys, "my-notes.wasm"), Ok(()));
        }
        let renamed = text.replace("My_Notes", "shell");
        for (text, component, keys, why) in [
            (&*text, b"evil", &keys[..], Untrusted::Changed),
            (&renamed, b"code", &keys, Untrusted::Changed),
            (&text, b"code", &keys[..1], Untrusted::UnknownKey),
            ("<html>", b"code", &keys, Untrusted::Malformed),
        ] {
            assert_eq!(check(text, component, keys, "shell.wasm"), Err(why));
        }
        let swapped = check(&text, b"code", &keys, "shell.wasm");
        assert!(matches!(swapped, Err(Untrusted::Swapped { .. })));
    }
}
