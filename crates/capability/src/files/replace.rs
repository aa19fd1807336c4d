//! Files that a call creates in order to rename them, and the files that they replace.

use std::fs::File;
use std::io::ErrorKind;

use cubby_platform::disk;
use cubby_support::executor;
use rustix::fs::{OFlags, Stat};

use super::access::Access;
use super::fault::{Denial, Denied, Intent, Result};
use super::policy::Checked;
use super::sys::{self, Entry, FileId};

/// The file that a call last created exclusively: a draft, or a name that is held for a move.
pub struct Claim {
    pub id: FileId,
    pub path: Checked,
    /// Whether the call had done nothing to this path before.
    pub was_untouched: bool,
}

/// A file that a call has replaced. Freeing its blocks takes longer than all the rest of the call, so
/// that waits until this is dropped, and is then done on another thread.
pub struct Leftover(Option<File>);

impl Drop for Leftover {
    fn drop(&mut self) {
        if let Some(file) = self.0.take() {
            executor::handle().spawn_blocking(|| drop(file));
        }
    }
}

impl Access {
    /// Makes the rename of the file `new` over `old` as much like a write to `old` as it can be: it
    /// needs the right to write, and keeps who has access. WASI gives a plugin no way to do either.
    pub fn prepare_to_replace(&self, old: &Entry, new: &Entry, new_stat: &Stat) -> Result<()> {
        let Ok(old_stat) = old.stat() else {
            return Ok(());
        };
        // An empty file that this call has just made only holds the name for a move.
        let is_placeholder = old_stat.st_size == 0 && self.take_claim(old, &old_stat).is_some();
        // Across file systems the rename will fail, and must leave the file as it was.
        if is_placeholder || !sys::kind(&old_stat).is_file() || old_stat.st_dev != new_stat.st_dev {
            return Ok(());
        }
        let open = |entry: &Entry, flags| {
            sys::open(&entry.path, flags, Intent::Write).map(|(fd, _)| File::from(fd))
        };
        let old_file = open(old, OFlags::WRONLY)?;
        match disk::copy_permissions(&old_file, &open(new, OFlags::RDONLY)?) {
            // The second is for an owner who has no id in this container.
            Err(error)
                if [ErrorKind::PermissionDenied, ErrorKind::InvalidInput]
                    .contains(&error.kind()) =>
            {
                let path = old.path.as_str();
                return Err(Denied::new(path, Intent::Arrange, Denial::OtherOwner).into());
            }
            copied => copied?,
        }
        if old_stat.st_blocks > 0 {
            // Once a call, so that none pile up.
            let mut leftover = self.leftover.lock();
            leftover.get_or_insert_with(|| Leftover(Some(old_file)));
        }
        Ok(())
    }

    /// Notes that `entry`, which was `stat`, has lost its name. A draft so leaves no trace.
    pub fn note_gone(&self, entry: &Entry, stat: &Stat) {
        match self.take_claim(entry, stat) {
            Some(claim) if claim.was_untouched => {
                self.meter.call_log.unchanged(entry.path.as_str().as_ref());
            }
            _ => _ = self.meter.changed(&entry.path),
        }
    }

    fn take_claim(&self, entry: &Entry, stat: &Stat) -> Option<Claim> {
        self.claim.lock().take_if(|claim| {
            claim.id == FileId::of(stat) && claim.path.as_str() == entry.path.as_str()
        })
    }
}
