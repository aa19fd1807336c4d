//! The entries of a folder, read as they are asked for.

use std::os::fd::OwnedFd;

use rustix::fs::{Dir, DirEntry, FileType, OFlags, Stat};

use super::fault::{Intent, Result};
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
    /// None if it is not Unicode, and so beyond WASI.
    pub fn name(&self) -> Option<&str> {
        self.entry.file_name().to_str().ok()
    }
}

impl Entries {
    pub fn open(folder: &Checked) -> Result<Self> {
        let (fd, stat) = sys::open(folder, OFlags::RDONLY | OFlags::DIRECTORY, Intent::Read)?;
        Self::new(fd, FileId::of(&stat))
    }

    pub fn new(folder: OwnedFd, id: FileId) -> Result<Self> {
        Ok(Self {
            dir: Dir::new(folder)?,
            device: id.device,
        })
    }

    pub fn stat(&self, name: impl rustix::path::Arg) -> rustix::io::Result<Stat> {
        sys::stat_in(self.dir.fd()?, name)
    }

    pub fn read(&mut self) -> Result<Option<Listed>> {
        while let Some(entry) = self.dir.read().transpose()? {
            let name = entry.file_name();
            if name == c"." || name == c".." {
                continue;
            }
            let kind = match entry.file_type() {
                // Not every file system keeps the type beside the name.
                FileType::Unknown => match self.stat(name) {
                    Err(rustix::io::Errno::NOENT) => continue,
                    stat => sys::kind(&stat?),
                },
                kind => kind,
            };
            return Ok(Some(Listed {
                kind,
                id: FileId {
                    device: self.device,
                    inode: entry.ino(),
                },
                entry,
            }));
        }
        Ok(None)
    }
}
