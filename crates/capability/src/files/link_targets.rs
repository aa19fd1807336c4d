//! The targets of links with protected names, such as the file that `.env` is a symlink to.
//!
//! Only the top of each granted folder is searched, which is where such names nearly always are.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::fault::Denial;
use super::grants::{Grant, Route};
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
    version: (u64, SystemTime),
    targets: Arc<[Target]>,
}

impl LinkTargets {
    pub fn of(&self, grant: &Grant) -> Arc<[Target]> {
        let folder = fs::metadata(grant.path()).ok().filter(fs::Metadata::is_dir);
        let Some(version) = folder.and_then(|it| Some((it.ino(), it.modified().ok()?))) else {
            return Arc::default();
        };
        if let Some(found) = self.0.lock().get(grant.path())
            && found.version == version
        {
            return found.targets.clone();
        }
        let is_settled = !version.1.elapsed().is_ok_and(|age| age < TIME_STEP);
        let targets = search(grant);
        if is_settled {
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
        let path = fold(&Route::to(link.path())?.end);
        Some(Target { path, denial })
    };
    links.filter_map(target).collect()
}
