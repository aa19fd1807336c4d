//! A repository's own plugins: its file, and whether a person has accepted what that says.
//!
//! A project has a [`Home`] of its own inside the person's. Its plugins' files, secrets and state
//! are so apart from the person's and from every other project's, and each command works on it as
//! on any home.

mod acceptance;
mod rules;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cubby_model::Digest;
use cubby_platform::disk;

use self::acceptance::Acceptance;
pub(super) use self::rules::confine;
use super::{ConfigError, Home};

/// The format of the file.
pub(super) const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// Its real path.
    pub folder: PathBuf,
    pub(super) owner: Home,
    id: String,
}

impl Project {
    pub const FILE: &str = "cubby.project.toml";
    pub const LOCKS: &str = "cubby.locks";

    /// `folder` is a real path. It touches no file.
    pub fn new(folder: &Path, owner: &Home) -> Self {
        let digest = Digest::of(folder.as_os_str().as_encoded_bytes());
        Self {
            folder: folder.to_owned(),
            owner: owner.owner().clone(),
            id: digest.hex()[..32].to_owned(),
        }
    }

    /// Those of which a person has accepted some content.
    pub fn all(owner: &Home) -> Vec<Self> {
        let folders = disk::list_if_present(&owner.data.join("projects")).unwrap_or_default();
        let read = |folder: PathBuf| Acceptance::read(&folder.join(Acceptance::FILE)).ok()?;
        let accepted = folders.into_iter().filter_map(read);
        accepted.map(|it| Self::new(&it.folder, owner)).collect()
    }

    pub fn home(&self) -> Home {
        Home {
            config_file: self.file(),
            plugins: self.private_folder().join("plugins"),
            data: self.private_folder().join("data"),
            cache: self.owner.cache.clone(),
            project: Some(Box::new(self.clone())),
        }
    }

    pub fn file(&self) -> PathBuf {
        self.folder.join(Self::FILE)
    }

    pub fn acceptance_file(&self) -> PathBuf {
        self.private_folder().join(Acceptance::FILE)
    }

    /// All that this machine keeps for it, outside the cache.
    pub fn private_folder(&self) -> PathBuf {
        self.owner.data.join("projects").join(&self.id)
    }

    pub(super) fn cache(&self) -> PathBuf {
        self.owner.cache.join("projects").join(&self.id)
    }

    /// What the file says now, accepted or not. None if there is no file.
    pub fn read(&self) -> Result<Option<String>, ConfigError> {
        let (file, locks) = (self.file(), self.folder.join(Self::LOCKS));
        let unreadable = |file, cause| ConfigError::Read { file, cause };
        // A repository may come from anyone. A link in it could lead a read or a write anywhere.
        if locks.is_symlink() {
            return Err(unreadable(locks, io::Error::other("it is a link")));
        }
        let read = || match fs::symlink_metadata(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
            Ok(it) if !it.is_file() => Err(io::Error::other("it is not a regular file")),
            Ok(it) if it.len() > MAX_BYTES => Err(io::Error::other("it is larger than 1 MiB")),
            Ok(_) => disk::read_if_present(&file),
        };
        read().map_err(|cause| unreadable(self.file(), cause))
    }

    /// What a person last accepted at this path.
    pub fn accepted(&self) -> Result<Option<String>, ConfigError> {
        Ok(self.acceptance()?.map(|it| it.content))
    }

    pub fn is_accepted(&self, text: &str) -> Result<bool, ConfigError> {
        Ok(self.acceptance()?.is_some_and(|it| it.covers(text)))
    }

    pub fn accept(&self, text: &str) -> Result<(), ConfigError> {
        self.record(text, None)
    }

    /// Takes the file and the folder of locks out of the repository, if they say nothing.
    pub fn remove_if_empty(&self) -> io::Result<()> {
        let is_empty = |text: String| text.trim() == empty_file().trim();
        if self.read().ok().flatten().is_some_and(is_empty) {
            disk::remove(&self.file())?;
            // It may be missing, or hold something of the person's.
            let _ = fs::remove_dir(self.folder.join(Self::LOCKS));
        }
        Ok(())
    }

    /// The file's text, given that it is accepted. With no file, that of a new one.
    pub(super) fn read_accepted(&self) -> Result<String, ConfigError> {
        match self.read()? {
            None => Ok(empty_file()),
            Some(text) if self.is_accepted(&text)? => Ok(text),
            Some(_) => Err(ConfigError::NotAccepted { file: self.file() }),
        }
    }

    /// Saves a person's own change to accepted content. Both are accepted while the file is
    /// replaced, so that neither a running server nor a crash finds it unaccepted.
    pub(super) fn replace(&self, old: &str, new: &str) -> Result<(), ConfigError> {
        self.record(new, Some(old))?;
        let file = self.file();
        disk::write_atomically(&file, new.as_bytes())
            .map_err(|cause| ConfigError::Write { file, cause })?;
        self.accept(new)
    }

    fn acceptance(&self) -> Result<Option<Acceptance>, ConfigError> {
        let file = self.acceptance_file();
        Acceptance::read(&file).map_err(|cause| ConfigError::Read { file, cause })
    }

    fn record(&self, content: &str, replaced: Option<&str>) -> Result<(), ConfigError> {
        let file = self.acceptance_file();
        let written = Acceptance::new(&self.folder, content, replaced).write(&file);
        written.map_err(|cause| ConfigError::Write { file, cause })
    }
}

fn empty_file() -> String {
    format!("version = {VERSION}\n")
}
