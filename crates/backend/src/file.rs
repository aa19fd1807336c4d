//! A plugin's file, on disk and in memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cubby_model::Digest;
use cubby_support::executor;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::LoadError;

/// Files from this size on take seconds to compile, so small ones don't queue behind them.
const LARGE_FILE: u64 = 4 << 20;

/// The version of a file that was described.
#[derive(Clone, Default, PartialEq)]
pub struct PluginFile {
    pub path: PathBuf,
    pub size: u64,
    /// Its SHA-256, in hexadecimal.
    pub digest: String,
}

/// A file's bytes. They are read once, so the bytes that are checked are the bytes that run.
pub struct Wasm {
    pub bytes: Vec<u8>,
    pub digest: Digest,
    /// Only a few files are in memory at once. The others wait unread.
    _turn: Option<SemaphorePermit<'static>>,
}

impl Wasm {
    pub fn new(bytes: Vec<u8>) -> Self {
        let digest = Digest::of(&bytes);
        Self {
            bytes,
            digest,
            _turn: None,
        }
    }

    /// Reads no more than the `size` that was checked, even if the file has grown since.
    pub async fn read(file: &Path, size: u64) -> Result<Self, LoadError> {
        static SMALL: LazyLock<Semaphore> =
            LazyLock::new(|| Semaphore::new(executor::processors().max(2)));
        static LARGE: Semaphore = Semaphore::const_new(2);

        let queue = if size < LARGE_FILE { &*SMALL } else { &LARGE };
        let (_turn, file) = (queue.acquire().await.ok(), file.to_owned());
        let read = executor::unblock(move || {
            let mut bytes = Vec::with_capacity(size as usize);
            File::open(file)?.take(size).read_to_end(&mut bytes)?;
            io::Result::Ok(Self {
                _turn,
                ..Self::new(bytes)
            })
        });
        read.await
            .map_err(|error| LoadError::Transient(format!("its file can't be read: {error}")))
    }
}
