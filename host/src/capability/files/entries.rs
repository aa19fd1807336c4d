//! The entries of a folder, read as they are asked for.

use std::os::fd::OwnedFd;

use rustix::fs::{Dir, DirEntry, FileType, OFlags, Stat};

use super::fault::{Intent, Result};
use super::policy::Checked;
use super::sys::{self, FileId};

pub struct Entries {
    dir: Dir,
    device: u64,
    /// What the folder itself takes on the disk.
    bytes: u64,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
enum Part {
    ToTheEnd,
    ToTheMiddle,
    Read,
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
        Self::new(fd, &stat)
    }

    pub fn new(folder: OwnedFd, stat: &Stat) -> Result<Self> {
        Ok(Self {
            dir: Dir::new(folder)?,
            device: FileId::of(stat).device,
            bytes: sys::size(stat),
            part: Part::ToTheEnd,
        })
    }

    /// Whether reading them takes far longer than waking a thread: some 2,000 entries.
    pub fn is_long(&self) -> bool {
        self.bytes >= 64 << 10
    }

    pub fn stat(&self, name: impl rustix::path::Arg) -> rustix::io::Result<Stat> {
        sys::stat_in(self.dir.fd()?, name)
    }

    pub fn read(&mut self) -> Result<Option<Listed>> {
        while self.part != Part::Read
            && let Some(entry) = self.dir.read().transpose()?
        {
            self.note_position(&entry);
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

/// ext4 reads a large folder in the order of its names' hashes, at a cost that is most of a
/// listing's. A position in such a folder is a hash, so a second reader can begin in the middle.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
impl Entries {
    const MIDDLE: i64 = 1 << 62;

    /// Takes away the second half of these, which are unread, if the file system can tell it.
    pub fn halve(&mut self) -> Option<Self> {
        use rustix::fs::{self, Mode, SeekFrom};
        const EXT4_MAGIC: fs::FsWord = 0xef53;

        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let again = fs::openat(self.dir.fd().ok()?, c".", flags, Mode::empty()).ok()?;
        let goes_by_hashes = fs::fstatfs(&again).ok()?.f_type == EXT4_MAGIC
            && fs::seek(&again, SeekFrom::End(0)) == Ok(i64::MAX as u64);
        let mut dir = Dir::new(again).ok().filter(|_| goes_by_hashes)?;
        dir.seek(Self::MIDDLE).ok()?;
        let second = Self { dir, ..*self };
        self.part = Part::ToTheMiddle;
        Some(second)
    }

    /// An entry tells the position of the next.
    fn note_position(&mut self, entry: &DirEntry) {
        if self.part == Part::ToTheMiddle && entry.offset() >= Self::MIDDLE {
            self.part = Part::Read;
        }
    }
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
impl Entries {
    pub fn halve(&mut self) -> Option<Self> {
        None
    }

    fn note_position(&mut self, _: &DirEntry) {}
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    #[test]
    fn the_halves_of_a_folder_have_each_entry_once() {
        for count in [0, 1, 2, 3, 150, 3000] {
            let folder = tempfile::tempdir().unwrap();
            let names = Vec::from_iter((0..count).map(|number| format!("{number:04}")));
            for name in &names {
                File::create(folder.path().join(name)).unwrap();
            }
            let fd = OwnedFd::from(File::open(&folder).unwrap());
            let stat = rustix::fs::fstat(&fd).unwrap();
            let mut first = Entries::new(fd, &stat).unwrap();
            let mut found = Vec::new();
            for mut half in first.halve().into_iter().chain([first]) {
                while let Some(entry) = half.read().unwrap() {
                    found.push(entry.name().unwrap().to_owned());
                }
            }
            found.sort();
            assert_eq!(found, names);
        }
    }
}
