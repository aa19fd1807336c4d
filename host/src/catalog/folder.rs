//! The files that make up the catalog, and how to tell that one has changed.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::config::Home;
use crate::model::{Digest, InvalidName, PluginName};
use crate::sandbox::Fault;

/// The `.wasm` files in the plugins folder, in order, each with the name that it is served under.
pub fn files(home: &Home) -> Vec<(PathBuf, Result<PluginName, InvalidName>)> {
    let named = paths(home, |_| true).into_iter().map(|file| {
        let name = PluginName::of_file(&file);
        (file, name)
    });
    named.collect()
}

pub fn names(home: &Home) -> BTreeSet<PluginName> {
    let files = files(home).into_iter();
    files.filter_map(|(_, name)| name.ok()).collect()
}

/// Those of [`files`] that are symlinks.
pub(super) fn links(home: &Home) -> Vec<PathBuf> {
    paths(home, |entry| {
        entry.file_type().is_ok_and(|kind| kind.is_symlink())
    })
}

fn paths(home: &Home, wanted: fn(&DirEntry) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(&home.plugins).inspect_err(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            tracing::warn!("can't read {}: {error}", home.plugins.display());
        }
    });
    let mut paths: Vec<_> = entries
        .into_iter()
        .flatten()
        .flatten()
        .filter(wanted)
        // Dot files are editors' and copiers' own, such as macOS's `._notes.wasm`.
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .filter(|path| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("wasm"))
        })
        .collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// Differs whenever a file's content may, and costs one system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub(super) size: u64,
    inode: u64,
    /// The inode's change time, which a copy that keeps times can't keep.
    changed: (i64, i64),
}

impl Stamp {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self {
            size: metadata.len(),
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

pub(super) fn check_size(size: u64, limit: u64) -> Result<(), Fault> {
    if size > limit {
        return Err(Fault::Rejected(format!(
            "it is larger than {}. The limit is `limits.plugin_size` in cubby.toml",
            ByteSize(limit)
        )));
    }
    Ok(())
}

/// A component's bytes, with the SHA-256 by which its compiled code is found.
pub(super) struct Wasm {
    pub(super) bytes: Vec<u8>,
    pub(super) digest: Digest,
}

impl Wasm {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let digest = Digest::of(&bytes);
        Self { bytes, digest }
    }

    /// Reads no more than the `size` that was checked, even if the file has grown since.
    pub(super) async fn read(file: &Path, size: u64) -> Result<Self, Fault> {
        let file = file.to_owned();
        let read = tokio::task::spawn_blocking(move || {
            let mut bytes = Vec::with_capacity(size as usize);
            File::open(file)?.take(size).read_to_end(&mut bytes)?;
            io::Result::Ok(Self::new(bytes))
        });
        read.await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| Fault::Host(format!("its file can't be read: {error}")))
    }
}
