//! The disk, reached by checked paths. Nothing here follows a link: meeting one is the error `Loop`.

use std::fs::File;
use std::io::Read;

use cubby_platform::fs::{self, Dir, FileKind, Metadata, OpenError, OpenOptions, ReadDir};

use super::error::{Denial, Denied, Intent, Result};
use super::path;
use super::policy::CheckedPath;

/// A new file with such a name is for its owner alone. WASI has no other way to ask for that, and
/// without it the draft of a private file could be read by anyone.
const PRIVATE_PREFIX: &str = ".private-";

/// Opens a regular file or a folder, and refuses anything else.
pub fn open(path: &CheckedPath, options: OpenOptions, intent: Intent) -> Result<(File, Metadata)> {
    let path = path.as_str();
    let is_private = path::split(path).1.starts_with(PRIVATE_PREFIX);
    fs::open(path, options, is_private).map_err(|error| match error {
        OpenError::Special => Denied::new(path, intent, Denial::Special).into(),
        OpenError::Kernel => Denied::new(path, intent, Denial::System).into(),
        OpenError::Failed(code) => code.into(),
    })
}

pub fn open_folder(path: &CheckedPath) -> Result<(File, Metadata)> {
    let options = OpenOptions {
        directory: true,
        ..OpenOptions::default()
    };
    open(path, options, Intent::Read)
}

pub fn read_folder(path: &CheckedPath) -> Result<ReadDir> {
    let (folder, metadata) = open_folder(path)?;
    Ok(ReadDir::new(folder, metadata.id)?)
}

pub fn is_folder(path: &CheckedPath) -> bool {
    Dir::open(path.as_str()).is_ok()
}

/// A name in a folder that is held open. It need not exist.
pub struct Entry {
    pub folder: Dir,
    pub path: CheckedPath,
}

impl Entry {
    pub fn at(path: CheckedPath) -> Result<Self> {
        let folder = Dir::open(path::parent(path.as_str()))?;
        Ok(Self { folder, path })
    }

    pub fn name(&self) -> &str {
        path::split(self.path.as_str()).1
    }

    pub fn metadata(&self) -> Result<Metadata> {
        Ok(self.folder.metadata(self.name())?)
    }

    pub fn read_link(&self) -> Result<String> {
        Ok(self.folder.read_link(self.name())?)
    }
}

/// Whether `folder` has an entry `name`. It follows links on the way, so it is only for rules that forbid.
pub fn has_entry(folder: &str, name: &str) -> bool {
    std::fs::symlink_metadata(path::join(folder, name)).is_ok()
}

/// The start of a regular file as text, for a rule that forbids.
pub fn read_start(path: &str) -> Option<String> {
    const MAX_BYTES: u64 = 1 << 20;
    let opened = fs::open(path, OpenOptions::default(), false).ok();
    let (file, _) = opened.filter(|(_, it)| it.kind == FileKind::File)?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
