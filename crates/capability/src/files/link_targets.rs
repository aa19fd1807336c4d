//! The targets of links with protected names, such as the file that `.env` is a symlink to.
//!
//! Only the top of each granted folder is searched, which is where such names nearly always are.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use cubby_platform::disk::Stamp;
use parking_lot::Mutex;

use super::error::Denial;
use super::grants::{Grant, ResolvedPath};
use super::names::{self, fold};
use super::path;

/// A folder's time is this coarse, so a second change this soon may leave it as it is.
const TIME_STEP: Duration = Duration::from_millis(20);
const MAX_FOLDERS: usize = 256;

#[derive(Clone, Debug)]
pub struct Target {
    /// A real path, folded.
    pub path: String,
    /// `Secret` or `Obeyed`.
    pub denial: Denial,
}

/// What was found in each folder, which holds until the folder changes.
#[derive(Debug, Default)]
pub struct LinkTargets(Mutex<HashMap<String, Found>>);

#[derive(Debug)]
struct Found {
    version: Stamp,
    targets: Arc<[Target]>,
}

impl LinkTargets {
    pub fn of(&self, grant: &Grant) -> Arc<[Target]> {
        let Some(folder) = fs::metadata(grant.path()).ok().filter(fs::Metadata::is_dir) else {
            return Arc::default();
        };
        let version = Stamp::from(&folder);
        if let Some(found) = self.0.lock().get(grant.path())
            && found.version == version
        {
            return found.targets.clone();
        }
        let age = folder.modified().ok().and_then(|time| time.elapsed().ok());
        let targets = search(grant);
        if age.is_none_or(|age| age >= TIME_STEP) {
            let mut all = self.0.lock();
            if all.len() >= MAX_FOLDERS {
                all.clear();
            }
            let targets = targets.clone();
            all.insert(grant.path().to_owned(), Found { version, targets });
        }
        targets
    }
}

fn search(grant: &Grant) -> Arc<[Target]> {
    let entries = fs::read_dir(grant.path()).into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let target = |link: fs::DirEntry| {
        let name = fold(&path::join(grant.path(), link.file_name().to_str()?));
        let denial = if names::has_secret(&name, grant.folded.len()) {
            Denial::Secret
        } else if names::has_obeyed(&name, grant.folded.len()) {
            Denial::Obeyed
        } else {
            return None;
        };
        let path = fold(&ResolvedPath::of(link.path())?.end);
        Some(Target { path, denial })
    };
    links.filter_map(target).collect()
}
