//! `locks/NAME.HEX.json`, beside `cubby.toml`: the packages that a converted server is made of.
//!
//! Two builds of the same packages differ in their bytes, so the plugin's `digest` is that of its
//! lock, and each machine lets its own build pass for that. A lock is named after its digest: the
//! old and the new one lie side by side until `cubby.toml` has changed over in one step.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, ensure};
use cubby_config::Home;
use cubby_model::{Digest, PluginName};
use cubby_platform::disk;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pin;

const FORMAT: u32 = 1;
const DIGITS_IN_NAME: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lock {
    pub name: String,
    pub version: String,
    /// Which of the package's executables, if that was chosen.
    pub bin: Option<String>,
    /// The version of the converter that made it.
    pub converter: String,
    /// It also gives each conversion a digest of its own.
    pub converted: Timestamp,
    /// Every package's hash, as the converter gave it.
    pub packages: Value,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// A lock, with the very text that its digest is of.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LockFile {
    pub lock: Lock,
    text: String,
}

impl LockFile {
    pub fn new(lock: Lock) -> serde_json::Result<Self> {
        let (format, content) = (FORMAT, &lock);
        let text = serde_json::to_string_pretty(&Versioned { format, content })? + "\n";
        Ok(Self { lock, text })
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.text.as_bytes())
    }
}

impl TryFrom<String> for LockFile {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        // Git may change line ends on the way to a teammate.
        let text = text.replace("\r\n", "\n");
        let file: Versioned<Value> = serde_json::from_str(&text)?;
        ensure!(file.format <= FORMAT, "a newer cubby wrote it");
        let lock = serde_json::from_value(file.content)?;
        Ok(Self { lock, text })
    }
}

impl From<LockFile> for String {
    fn from(file: LockFile) -> Self {
        file.text
    }
}

/// Those of one plugin.
pub struct Locks<'a> {
    home: &'a Home,
    plugin: &'a PluginName,
}

impl<'a> Locks<'a> {
    pub fn of(home: &'a Home, plugin: &'a PluginName) -> Self {
        Self { home, plugin }
    }

    pub fn read(&self, digest: &Digest) -> anyhow::Result<LockFile> {
        let path = self.path(digest);
        let read = || {
            // In a project it may be a link to a device, which would never end.
            ensure!(fs::metadata(&path)?.is_file(), "it is not a regular file");
            let file = LockFile::try_from(fs::read_to_string(&path)?)?;
            ensure!(
                file.digest() == *digest,
                "it is not the lock that cubby.toml records"
            );
            Ok(file)
        };
        read().with_context(|| format!("can't use {}", path.display()))
    }

    /// Writes `file`, and lets the component whose digest is `build` pass for it.
    pub fn save(&self, file: &LockFile, build: &Digest) -> io::Result<()> {
        let digest = file.digest();
        if self.read(&digest).is_err() {
            disk::write_atomically(&self.path(&digest), file.text.as_bytes())?;
        }
        pin::substitute(self.home, &digest, build)
    }

    /// Deletes all but the one that has the digest `kept`, and what a killed command has left.
    /// Only the holder of a `ConfigEdit` may do that, or save one.
    pub fn prune(&self, kept: Option<&Digest>) -> io::Result<()> {
        let kept = kept.map(|digest| self.path(digest));
        for path in disk::list_if_present(&self.folder())? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if self.is_own(&name) && Some(&path) != kept.as_ref() && path.is_file() {
                pin::forget_substitute(self.home, &Digest::of(&fs::read(&path)?))?;
                disk::remove(&path)?;
            } else if name.starts_with(disk::DRAFT_PREFIX) {
                disk::remove(&path)?;
            }
        }
        Ok(())
    }

    fn is_own(&self, file_name: &str) -> bool {
        let parts = Vec::from_iter(file_name.split('.'));
        matches!(parts[..], [plugin, hex, "json"]
            if plugin == self.plugin.as_str() && hex.len() == DIGITS_IN_NAME)
    }

    fn folder(&self) -> PathBuf {
        self.home.locks()
    }

    fn path(&self, digest: &Digest) -> PathBuf {
        let hex = &digest.hex()[..DIGITS_IN_NAME];
        self.folder().join(format!("{}.{hex}.json", self.plugin))
    }
}
