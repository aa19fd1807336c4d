//! The files that make up the catalog, and how to tell that one has changed.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use cubby_backend::LoadError;
use cubby_config::Home;
use cubby_model::{InvalidName, PluginName, is_plugin_file};
use cubby_platform::disk::Stamp;

/// The plugins' files in the plugins folder, in order.
#[derive(Default)]
pub(super) struct Folder {
    /// Each with the name that it is served under.
    pub(super) files: Vec<(PathBuf, Result<PluginName, InvalidName>)>,
    /// Those that are symlinks.
    pub(super) links: Vec<PathBuf>,
}

impl Folder {
    /// One that is not there is empty.
    pub(super) fn read(home: &Home) -> io::Result<Self> {
        let mut entries: Vec<DirEntry> = match fs::read_dir(&home.plugins) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        entries.sort_by_cached_key(DirEntry::file_name);
        let mut folder = Self::default();
        for entry in entries {
            let file = entry.path();
            // Dot files are editors' and copiers' own, such as macOS's `._notes.wasm`.
            if !is_plugin_file(&file) || entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                folder.links.push(file.clone());
            }
            let name = PluginName::of_file(&file);
            folder.files.push((file, name));
        }
        Ok(folder)
    }
}

/// For a command, which says so if the folder can't be read.
pub fn files(home: &Home) -> Vec<(PathBuf, Result<PluginName, InvalidName>)> {
    let warn = |error: &_| tracing::warn!("can't read {}: {error}", home.plugins.display());
    Folder::read(home)
        .inspect_err(warn)
        .unwrap_or_default()
        .files
}

pub fn names(home: &Home) -> BTreeSet<PluginName> {
    let files = files(home).into_iter();
    files.filter_map(|(_, name)| name.ok()).collect()
}

pub(super) fn stamp(path: &Path) -> io::Result<Stamp> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(Stamp::from(&metadata))
}

pub(super) fn check_size(size: u64, limit: u64) -> Result<(), LoadError> {
    if size > limit {
        return Err(LoadError::Rejected(format!(
            "it is larger than {}. The limit is `limits.plugin_size` in cubby.toml",
            ByteSize(limit)
        )));
    }
    Ok(())
}
