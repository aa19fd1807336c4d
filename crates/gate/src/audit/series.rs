//! One caller's log, as numbered files. None is ever renamed, so processes rotate without a lock:
//! all that find the newest file full agree on the name of the next.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use cubby_config::AuditConfig;
use cubby_platform::disk;
use itertools::Itertools;

#[derive(Clone)]
pub struct Series {
    pub folder: PathBuf,
    name: &'static str,
}

impl Series {
    pub(super) fn new(folder: PathBuf, name: &'static str) -> Self {
        Self { folder, name }
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{}-{number:06}.jsonl", self.name))
    }

    /// Of the files that exist, the oldest first.
    pub fn numbers(&self) -> io::Result<Vec<u64>> {
        let files = disk::list_if_present(&self.folder)?;
        let number = |file: &PathBuf| self.number_of(file.file_name()?.to_str()?);
        Ok(files.iter().filter_map(number).sorted().collect())
    }

    /// Opens the newest file, or if that is full starts the next and deletes the oldest.
    pub fn open_to_append(&self, settings: &AuditConfig) -> io::Result<File> {
        let numbers = self.numbers()?;
        let newest = numbers.last().copied().unwrap_or(1);
        let file = disk::open_private(&self.path(newest))?;
        if file.metadata()?.len() < settings.file_size {
            return Ok(file);
        }
        let file = disk::open_private(&self.path(newest + 1))?;
        let older_kept = settings.files.saturating_sub(1) as usize;
        for old in numbers.iter().rev().skip(older_kept) {
            // Another process may have been quicker.
            let _ = fs::remove_file(self.path(*old));
        }
        Ok(file)
    }

    fn number_of(&self, file_name: &str) -> Option<u64> {
        let number = file_name.strip_prefix(self.name)?.strip_prefix('-')?;
        number.strip_suffix(".jsonl")?.parse().ok()
    }
}
