//! `cache/converters/ECOSYSTEM`: a copy of each version of the converter, and temporary folders.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use cubby_platform::disk;
use tempfile::TempDir;

use super::{Converter, Progress};

/// No conversion takes this long, so no other process is at work in a folder of this age.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub fn scratch(folder: &Path) -> io::Result<TempDir> {
    disk::create_private_dir(folder)?;
    TempDir::with_prefix_in("job-", folder)
}

/// Gives the copy of `converter`, which is made the first time.
pub async fn ready(
    converter: &Converter,
    folder: &Path,
    progress: Progress<'_>,
) -> anyhow::Result<PathBuf> {
    let copy = folder.join(converter.version());
    if !copy.is_dir() {
        progress("Setting up the converter, which is done once");
        let made = make(converter, folder, &copy).await;
        made.context("can't set up the converter")?;
    }
    File::open(&copy)?.set_modified(SystemTime::now())?;
    prune(folder);
    Ok(copy)
}

/// The copy gets its name when it is whole, so a command that is killed leaves no half of one.
async fn make(converter: &Converter, folder: &Path, copy: &Path) -> anyhow::Result<()> {
    let draft = scratch(folder)?;
    for (path, text) in &converter.files {
        let file = draft.path().join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, text)?;
    }
    let ecosystem = converter.ecosystem;
    let sdk = draft.path().join(ecosystem.sdk());
    ecosystem.set_up(&sdk).await?;
    match fs::rename(draft.path(), copy) {
        // Another command was quicker.
        Err(_) if copy.is_dir() => Ok(()),
        renamed => Ok(renamed?),
    }
}

/// Deletes other versions, and what killed commands have left. A failure only costs room.
fn prune(folder: &Path) {
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in disk::list_if_present(folder).unwrap_or_default() {
        // Renamed first, for the same reason as in `make`.
        if age(&path).is_some_and(|age| age > ABANDONED_AFTER)
            && let Ok(bin) = scratch(folder)
        {
            let _ = fs::rename(path, bin.path().join("old"));
        }
    }
}
