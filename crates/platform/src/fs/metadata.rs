//! What the system knows of a file.

use std::fs::File;
use std::time::Duration;

use rustix::fs::{self, FileType, Stat, Timespec, Timestamps};

use super::{ErrorCode, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Symlink,
    Fifo,
    CharacterDevice,
    BlockDevice,
    #[default]
    Other,
}

/// What tells one file from every other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

/// Times count from 1970, and an earlier one is `None`.
#[derive(Clone, Copy, Default)]
pub struct Metadata {
    pub kind: FileKind,
    pub id: FileId,
    pub link_count: u64,
    pub size: u64,
    pub accessed: Option<Duration>,
    pub modified: Option<Duration>,
    pub changed: Option<Duration>,
}

impl Metadata {
    pub fn of(file: &File) -> Result<Self> {
        Ok(Self::new(&fs::fstat(file)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the types differ by system")]
    pub(super) fn new(stat: &Stat) -> Self {
        let time = |seconds: i64, nanos| Some(Duration::new(seconds.try_into().ok()?, nanos));
        Self {
            kind: kind_of(FileType::from_raw_mode(stat.st_mode)),
            id: FileId {
                device: stat.st_dev as u64,
                inode: stat.st_ino as u64,
            },
            link_count: stat.st_nlink as u64,
            size: stat.st_size.try_into().unwrap_or(0),
            accessed: time(stat.st_atime as i64, stat.st_atime_nsec as u32),
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }
    }
}

pub(super) fn kind_of(kind: FileType) -> FileKind {
    match kind {
        FileType::RegularFile => FileKind::File,
        FileType::Directory => FileKind::Directory,
        FileType::Symlink => FileKind::Symlink,
        FileType::Fifo => FileKind::Fifo,
        FileType::CharacterDevice => FileKind::CharacterDevice,
        FileType::BlockDevice => FileKind::BlockDevice,
        FileType::Socket | FileType::Unknown => FileKind::Other,
    }
}

pub enum NewTime {
    Unchanged,
    Now,
    At(Duration),
}

/// The times to give a file.
pub struct Times(pub(super) Timestamps);

impl Times {
    pub fn new(accessed: NewTime, modified: NewTime) -> Result<Self> {
        let special = |tv_nsec| Ok(Timespec { tv_sec: 0, tv_nsec });
        let timespec = |time| match time {
            NewTime::Unchanged => special(fs::UTIME_OMIT),
            NewTime::Now => special(fs::UTIME_NOW),
            NewTime::At(time) => time.try_into().or(Err(ErrorCode::Overflow)),
        };
        Ok(Self(Timestamps {
            last_access: timespec(accessed)?,
            last_modification: timespec(modified)?,
        }))
    }
}
