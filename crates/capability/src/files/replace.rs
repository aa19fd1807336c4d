//! Files that a call creates in order to rename them, and the files that they replace.

use std::io::ErrorKind;

use cubby_platform::disk::copy_permissions;
use cubby_platform::fs::{FileId, FileKind, Metadata, OpenOptions};

use super::disk::{self, Entry};
use super::error::{Denial, Denied, Intent, Result};
use super::filesystem::Filesystem;
use super::policy::CheckedPath;

/// The file that a call last created exclusively: a draft, or a name that is held for a move.
pub struct NewFile {
    pub id: FileId,
    pub path: CheckedPath,
    /// Whether the call had done nothing to this path before.
    pub was_untouched: bool,
}

impl Filesystem {
    /// Makes the rename of the file `new` over `old` as much like a write to `old` as it can be: it
    /// needs the right to write, and keeps who has access. WASI gives a plugin no way to do either.
    pub fn prepare_to_replace(&self, old: &Entry, new: &Entry, new_stat: &Metadata) -> Result<()> {
        let Ok(old_stat) = old.metadata() else {
            return Ok(());
        };
        // An empty file that this call has just made only holds the name for a move.
        let is_placeholder = old_stat.size == 0 && self.take_new_file(old, &old_stat).is_some();
        // Across file systems the rename will fail, and must leave the file as it was.
        if is_placeholder
            || old_stat.kind != FileKind::File
            || old_stat.id.device != new_stat.id.device
        {
            return Ok(());
        }
        let open = |entry: &Entry, write| {
            let options = OpenOptions {
                write,
                ..OpenOptions::default()
            };
            disk::open(&entry.path, options, Intent::Write).map(|(file, _)| file)
        };
        match copy_permissions(&open(old, true)?, &open(new, false)?) {
            // The second is for an owner who has no id in this container.
            Err(error)
                if [ErrorKind::PermissionDenied, ErrorKind::InvalidInput]
                    .contains(&error.kind()) =>
            {
                let path = old.path.as_str();
                Err(Denied::new(path, Intent::Arrange, Denial::OtherOwner).into())
            }
            copied => Ok(copied?),
        }
    }

    /// Notes that `entry`, which was `stat`, has lost its name. A draft so leaves no trace.
    pub fn note_gone(&self, entry: &Entry, stat: &Metadata) {
        match self.take_new_file(entry, stat) {
            Some(new) if new.was_untouched => {
                self.quota.call_log.unchanged(entry.path.as_str().as_ref());
            }
            _ => _ = self.quota.changed(&entry.path),
        }
    }

    fn take_new_file(&self, entry: &Entry, stat: &Metadata) -> Option<NewFile> {
        self.new_file
            .lock()
            .take_if(|new| new.id == stat.id && new.path.as_str() == entry.path.as_str())
    }
}
