//! Values that can't be guessed.

use ring::rand::{SecureRandom, SystemRandom};

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the system has a source of randomness");
    bytes
}

/// 128 bits, as text that is safe in a URL, a header and a file's name.
pub fn id() -> String {
    hex::encode(bytes::<16>())
}
