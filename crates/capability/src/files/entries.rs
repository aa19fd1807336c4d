//! The entries of a folder, read as they are asked for.

use std::ffi::CStr;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::fs::{Dir, DirEntry, FileType};

use super::fault::Result;
use super::policy::Checked;
use super::sys::{self, FileId};

pub struct Entries {
    dir: Dir,
    device: u64,
}

pub struct Listed {
    entry: DirEntry,
    pub kind: FileType,
    pub id: FileId,
}

impl Listed {
    pub fn name(&self) -> &CStr {
        self.entry.file_name()
    }
}

impl Entries {
    pub fn open(folder: &Checked) -> Result<Self> {
        let (fd, stat) = sys::open_folder(folder)?;
        Self::new(fd, FileId::of(&stat))
    }

    pub fn new(folder: OwnedFd, id: FileId) -> Result<Self> {
        Ok(Self {
            dir: Dir::new(folder)?,
            device: id.device,
        })
    }

    pub fn folder(&self) -> Result<BorrowedFd<'_>> {
        Ok(self.dir.fd()?)
    }

    pub fn read(&mut self) -> Result<Option<Listed>> {
        while let Some(entry) = self.dir.read().transpose()? {
            if let Some(kind) = kind_of(self.folder()?, entry.file_name(), entry.file_type())? {
                let (device, inode) = (self.device, entry.ino());
                let id = FileId { device, inode };
                return Ok(Some(Listed { entry, kind, id }));
            }
        }
        Ok(None)
    }
}

/// None for what is no entry: `.`, `..`, and one that has gone since it was `listed`.
fn kind_of(folder: BorrowedFd<'_>, name: &CStr, listed: FileType) -> Result<Option<FileType>> {
    Ok(match listed {
        _ if name == c"." || name == c".." => None,
        // Not every file system keeps the type beside the name.
        FileType::Unknown => match sys::stat_in(folder, name) {
            Err(rustix::io::Errno::NOENT) => None,
            stat => Some(sys::kind(&stat?)),
        },
        kind => Some(kind),
    })
}
