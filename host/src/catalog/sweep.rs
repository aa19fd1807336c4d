//! Clears the cache of what belongs to no plugin any more.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use super::{folder, record};
use crate::config::Home;

/// Another process may be installing the plugin that a new file belongs to.
const GRACE: Duration = Duration::from_mins(10);

/// A mistake here costs only a compilation, so errors are passed over.
pub(super) fn sweep(home: &Home) {
    let names = folder::files(home)
        .into_iter()
        .filter_map(|(_, name)| name.ok());
    let names: HashSet<_> = names.collect();
    let digests: HashSet<_> = names
        .iter()
        .filter_map(|name| record::digest(home, name))
        .collect();
    delete_unless(&home.cache.join("listings"), |stem| names.contains(stem));
    delete_unless(&home.cache.join("code"), |stem| {
        stem.split_once('-')
            .is_some_and(|(digest, _)| digests.contains(digest))
    });
}

fn delete_unless(folder: &Path, is_wanted: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if !is_wanted(&stem) && age().is_some_and(|age| age > GRACE) {
            let _ = fs::remove_file(&path);
        }
    }
}
