//! Whether a file is the one that its plugin's table is for.

use std::path::PathBuf;
use std::{fs, io};

use cubby_config::{Home, Pin};
use cubby_model::Digest;
use cubby_platform::disk;

use super::signature::{Signature, Untrusted};

#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error(transparent)]
    Signature(#[from] Untrusted),
    #[error("it is not the file that cubby.toml records")]
    Digest,
}

/// `digest` is that of `component`.
pub fn check(pin: &Pin, home: &Home, component: &[u8], digest: &Digest) -> Result<(), Mismatch> {
    if !pin.keys.is_empty() {
        Signature::verify(pin.signature.as_deref(), component, &pin.keys)?;
    }
    covers(pin, home, digest)
        .then_some(())
        .ok_or(Mismatch::Digest)
}

/// As [`check`], leaving signatures aside.
pub fn covers(pin: &Pin, home: &Home, digest: &Digest) -> bool {
    pin.digest.as_ref().is_none_or(|pinned| {
        pinned == digest
            || fs::read_to_string(substitute_file(home, pinned))
                .is_ok_and(|substitute| substitute == digest.to_string())
    })
}

/// Lets `own` pass for `pinned` on this machine. Each build of cubby has its own build of a bundled
/// plugin, and teammates who each recorded theirs would keep undoing one another's `cubby.toml`.
/// So it is with a converted server, for which `pinned` is the digest of its [lock](super::lock).
pub fn substitute(home: &Home, pinned: &Digest, own: &Digest) -> io::Result<()> {
    disk::write_private(&substitute_file(home, pinned), own.to_string().as_bytes())
}

pub fn forget_substitute(home: &Home, pinned: &Digest) -> io::Result<()> {
    disk::remove(&substitute_file(home, pinned)).map(drop)
}

fn substitute_file(home: &Home, pinned: &Digest) -> PathBuf {
    home.data.join("bundled").join(pinned.hex())
}
