//! What a run was asked to do, and where it keeps its files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::pace::Pace;

pub struct Lab {
    /// The `bench` folder of the source tree.
    pub source: PathBuf,
    /// Holds all that a run installs, builds or writes.
    pub dir: PathBuf,
    pub cubby: Option<PathBuf>,
    /// More cubby binaries, by the names of their columns.
    pub others: Vec<(&'static str, PathBuf)>,
    pub prebuilt_plugins: Option<PathBuf>,
    pub pace: Pace,
    pub left_out: Vec<&'static str>,
    /// What a row's label must contain, in the suites that measure growth.
    pub rows: String,
    /// The multiple of the usual size in those suites.
    pub times: usize,
}

impl Lab {
    pub fn runs(&self, peer: &str) -> bool {
        !self.left_out.contains(&peer)
    }

    /// A copy of a program that was built here. The other peers are installed copies too, and a
    /// file as the linker leaves it starts later.
    pub fn installed(&self, name: &str, built: &Path) -> Result<PathBuf> {
        let installed = self.dir.join("bin").join(name);
        if fs::read(&installed).ok() != Some(read(built)?) {
            fs::create_dir_all(self.dir.join("bin"))?;
            fs::copy(built, &installed)?;
        }
        Ok(installed)
    }

    /// A server's `HOME`. It lasts from run to run, and so do the caches in it.
    pub fn home(&self, name: &str) -> Result<PathBuf> {
        let home = self.dir.join("homes").join(name);
        fs::create_dir_all(&home)?;
        Ok(home)
    }
}

/// Writes a file and its folders, unless it has these bytes already: a new date would spoil a cache.
pub fn put(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes.as_ref()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().context("a file needs a folder")?)?;
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    put(to, read(from)?)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn remove_dir(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_dir_all(path)?;
    }
    Ok(())
}
