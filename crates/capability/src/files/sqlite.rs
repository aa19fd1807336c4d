//! Has a guest's SQLite take turns with that of other programs.
//!
//! WASI has no file locks, so SQLite locks `DATABASE` there by making the folder `DATABASE.lock`,
//! which no native SQLite looks for. In place of that folder, the host takes the lock that they use.
//! It also needs no right to write, and ends with its call.

use std::sync::{Arc, Weak};

use cubby_model::Refusal;
use cubby_platform::disk::{RangeLock, copy_permissions, lock_range};
use parking_lot::Mutex;

use super::error::{ErrorCode, Result};
use super::filesystem::{Filesystem, GuestPath};
use super::open_file::OpenFile;
use super::{disk, path};

// From SQLite's file format.
const MAGIC: &[u8] = b"SQLite format 3\0";
const READ_VERSION_AT: usize = 19;
const WAL_VERSION: u8 = 2;
const LOCK_BYTES_START: i64 = 0x4000_0000;
const LOCK_BYTES: i64 = 512;

#[derive(Default)]
pub struct Databases {
    /// Any of the call's open files may turn out to be one.
    open: Mutex<Vec<Weak<OpenFile>>>,
    locked: Mutex<Vec<Locked>>,
}

struct Locked(Arc<OpenFile>);

impl Drop for Locked {
    fn drop(&mut self) {
        let _ = lock_range(&self.0.file, RangeLock::None, LOCK_BYTES_START, LOCK_BYTES);
    }
}

impl Databases {
    pub fn note_open(&self, file: &Arc<OpenFile>) {
        let mut open = self.open.lock();
        open.retain(|file| file.strong_count() > 0);
        open.push(Arc::downgrade(file));
    }

    /// If the new `file` is the journal of a locked database, gives it that one's permissions, as
    /// SQLite would where it has `chmod`: it holds pages of the database.
    pub fn protect_journal(&self, file: &OpenFile) {
        if let Some(path) = file.path.as_str().strip_suffix("-journal")
            && let Some(database) = self
                .locked
                .lock()
                .iter()
                .find(|it| it.0.path.as_str() == path)
        {
            // Another user's database can be written, though its owner can't be given a file.
            let _ = copy_permissions(&database.0.file, &file.file);
        }
    }

    /// The handle of `path` that can do most.
    fn handle(&self, path: &str) -> Option<Arc<OpenFile>> {
        let open = self.open.lock();
        let handles = open
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|it| it.path.as_str() == path);
        handles.max_by_key(|it| it.options.write)
    }
}

impl Filesystem {
    /// Gives whether the folder to make at `place` stands for a lock, which is then held. A lock that
    /// another has is the error `Exist`, on which SQLite waits and tries again.
    pub fn lock_database(&self, place: GuestPath<'_>) -> Result<bool> {
        let database = self
            .database_of(place)
            .and_then(|path| self.databases.handle(&path));
        let Some(database) = database.filter(|it| it.options.reads()) else {
            return Ok(false);
        };
        let header = database.read(READ_VERSION_AT as u64 + 1, 0)?;
        if !header.is_empty() && !header.starts_with(MAGIC) {
            return Ok(false);
        }
        let path = database.path.as_str();
        if header.get(READ_VERSION_AT) == Some(&WAL_VERSION) {
            self.quota.call_log.refused(in_wal_mode(path));
            return Err(ErrorCode::Unsupported.into());
        }
        let writes = database.options.write;
        let lock = if writes {
            RangeLock::Exclusive
        } else {
            RangeLock::Shared
        };
        let mut locked = self.databases.locked.lock();
        let (folder, name) = path::split(path);
        // Another WebAssembly host would make the folder.
        if locked.iter().any(|it| it.0.path.as_str() == path)
            || disk::has_entry(folder, &format!("{name}.lock"))
            || !lock_range(&database.file, lock, LOCK_BYTES_START, LOCK_BYTES)?
        {
            return Err(ErrorCode::Exist.into());
        }
        if !writes {
            // SQLite tries to open every database for writing first.
            self.quota.call_log.excuse(&format!("write {path}"));
        }
        locked.push(Locked(database));
        Ok(true)
    }

    /// Gives whether the folder to remove at `place` stood for a lock.
    pub fn unlock_database(&self, place: GuestPath<'_>) -> bool {
        let Some(path) = self.database_of(place) else {
            return false;
        };
        let mut locked = self.databases.locked.lock();
        let is_its = |it: &mut Locked| it.0.path.as_str() == path;
        let was_locked = locked.extract_if(.., is_its).count() > 0;
        if was_locked {
            // SQLite touches its lock and syncs the database's folder, and can do without both.
            let call_log = &self.quota.call_log;
            call_log.excuse(&format!("write {path}.lock"));
            call_log.excuse(&format!("read {}", path::parent(&path)));
        }
        was_locked
    }

    fn database_of(&self, lock: GuestPath<'_>) -> Option<String> {
        let path = lock.path.strip_suffix(".lock")?;
        self.resolve(GuestPath { path, ..lock }, true).ok()
    }
}

fn in_wal_mode(path: &str) -> Refusal {
    Refusal::never(
        format!("use the database {path}, which is in WAL mode"),
        "WAL needs shared memory, which WebAssembly lacks. The user can change the database's mode \
         with `PRAGMA journal_mode = DELETE`, or make a copy with `VACUUM INTO`.",
    )
}
