//! Keeps the cache within its limit, and clear of what belongs to no plugin.
//!
//! Deleting harms no server: mapped code outlives its file, and other code is compiled again when
//! it is called. So a mistake here costs only a compilation, and errors are passed over.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use cubby_backend::CacheQuota;
use cubby_config::{Home, Project};
use cubby_model::PluginName;

use super::{folder, record};

/// Another process may be installing the plugin that a new file belongs to.
const GRACE: Duration = Duration::from_mins(10);

pub(super) struct Sweeper {
    home: Arc<Home>,
    limit: AtomicU64,
}

/// A file of compiled code.
pub struct CachedCode {
    /// Of the component that it was compiled from.
    pub digest: String,
    pub size: u64,
    file: PathBuf,
    /// The file system keeps this, roughly, at no cost to a call.
    used: SystemTime,
}

impl Sweeper {
    pub(super) fn new(home: Arc<Home>, limit: u64) -> Self {
        let limit = limit.into();
        Self { home, limit }
    }

    pub(super) fn set_limit(&self, limit: u64) {
        self.limit.store(limit, Ordering::Relaxed);
    }

    pub(super) fn sweep(&self) {
        let (names, digests) = self.installed();
        delete_unless(&self.home.named_cache().join(record::FOLDER), |stem| {
            names.contains(stem)
        });
        delete_unless(&self.home.cache.join("code"), |stem| {
            digest_in(stem).is_some_and(|digest| digests.contains(digest))
        });
        self.trim(None);
    }

    /// The plugins' names, and the digests of all that have loaded: projects share the person's code.
    fn installed(&self) -> (BTreeSet<PluginName>, HashSet<String>) {
        let owner = self.home.owner();
        let mut digests = HashSet::new();
        for home in Project::all(owner)
            .iter()
            .map(Project::home)
            .chain([owner.clone()])
        {
            let names = folder::names(&home);
            digests.extend(names.iter().filter_map(|name| record::digest(&home, name)));
        }
        (folder::names(&self.home), digests)
    }
}

impl CacheQuota for Sweeper {
    /// Deletes code until the rest fits: first that of no plugin, then the longest unused.
    /// `newest` was just compiled, so no listing names it yet.
    fn trim(&self, newest: Option<&str>) {
        let limit = self.limit.load(Ordering::Relaxed);
        let mut cached = cached_code(&self.home);
        let total: u64 = cached.iter().map(|code| code.size).sum();
        let mut excess = total.saturating_sub(limit);
        if excess == 0 {
            return;
        }
        let (_, digests) = self.installed();
        cached.sort_by_key(|code| {
            let is_wanted = digests.contains(&code.digest) || newest == Some(&code.digest);
            // A file that can never fit must not push out the others first.
            (is_wanted && code.size <= limit, code.used)
        });
        for code in cached {
            let _ = fs::remove_file(&code.file);
            excess = excess.saturating_sub(code.size);
            if excess == 0 {
                break;
            }
        }
    }
}

/// What counts against `limits.cache_size`.
pub fn cached_code(home: &Home) -> Vec<CachedCode> {
    let describe = |entry: DirEntry| {
        let (name, metadata) = (entry.file_name(), entry.metadata().ok()?);
        Some(CachedCode {
            digest: digest_in(name.to_str()?.strip_suffix(".cwasm")?)?.to_owned(),
            size: metadata.len(),
            file: entry.path(),
            used: metadata.accessed().ok()?.max(metadata.modified().ok()?),
        })
    };
    let folder = home.cache.join("code");
    entries(&folder).filter_map(describe).collect()
}

fn digest_in(stem: &str) -> Option<&str> {
    Some(stem.split_once('-')?.0)
}

fn delete_unless(folder: &Path, is_wanted: impl Fn(&str) -> bool) {
    for entry in entries(folder) {
        let path = entry.path();
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if !is_wanted(&stem) && age().is_some_and(|age| age > GRACE) {
            let _ = fs::remove_file(&path);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
