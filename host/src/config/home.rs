//! Where cubby keeps its files.

use std::path::{Path, PathBuf};

/// Absolute paths, none of which need exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    pub config_file: PathBuf,
    pub plugins: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
}

impl Home {
    /// A home that lies wholly in `root`, which is absolute.
    pub fn at(root: &Path) -> Self {
        Self {
            config_file: root.join("cubby.toml"),
            plugins: root.join("plugins"),
            data: root.join("data"),
            cache: root.join("cache"),
        }
    }
}
