//! Open directories, and the entries in them. A link among those is never followed.

use std::ffi::CStr;
use std::fs::File;
use std::os::fd::AsFd;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::path::Arg;

use super::metadata::kind_of;
use super::open::{SEARCH, open_without_links};
use super::{ErrorCode, FileId, FileKind, Metadata, Result, Times};

/// Open only to name things in it, which takes no right to read it.
pub struct Dir(File);

impl Dir {
    pub fn open(path: &str) -> Result<Self> {
        let fd = open_without_links(path, SEARCH, Mode::empty())?;
        Ok(Self(fd.into()))
    }

    pub fn id(&self) -> Result<FileId> {
        Ok(Metadata::of(&self.0)?.id)
    }

    /// A handle that can be synced.
    pub fn reopen(&self) -> Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        Ok(fs::openat(&self.0, ".", flags, Mode::empty())?.into())
    }

    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        metadata_in(&self.0, name)
    }

    pub fn read_link(&self, name: &str) -> Result<String> {
        let target = fs::readlinkat(&self.0, name, Vec::new())?;
        target.into_string().or(Err(ErrorCode::IllegalByteSequence))
    }

    pub fn set_times(&self, name: &str, times: &Times) -> Result<()> {
        let flags = AtFlags::SYMLINK_NOFOLLOW;
        Ok(fs::utimensat(&self.0, name, &times.0, flags)?)
    }

    pub fn create_dir(&self, name: &str) -> Result<()> {
        Ok(fs::mkdirat(&self.0, name, Mode::from_raw_mode(0o777))?)
    }

    pub fn remove(&self, name: &str, is_dir: bool) -> Result<()> {
        let mut flags = AtFlags::empty();
        flags.set(AtFlags::REMOVEDIR, is_dir);
        Ok(fs::unlinkat(&self.0, name, flags)?)
    }

    pub fn symlink(&self, name: &str, target: &str) -> Result<()> {
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    pub fn hard_link(&self, name: &str, to: &Self, new: &str) -> Result<()> {
        Ok(fs::linkat(&self.0, name, &to.0, new, AtFlags::empty())?)
    }

    pub fn rename(&self, name: &str, to: &Self, new: &str) -> Result<()> {
        Ok(fs::renameat(&self.0, name, &to.0, new)?)
    }
}

pub(super) fn metadata_in(dir: impl AsFd, name: impl Arg) -> Result<Metadata> {
    let stat = fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW)?;
    Ok(Metadata::new(&stat))
}

/// The entries of a directory but `.` and `..`, read as they are asked for.
pub struct ReadDir {
    dir: fs::Dir,
    device: u64,
}

pub struct DirEntry {
    entry: fs::DirEntry,
    pub kind: FileKind,
    pub id: FileId,
}

impl DirEntry {
    pub fn name(&self) -> &CStr {
        self.entry.file_name()
    }
}

impl ReadDir {
    pub fn new(dir: File, FileId { device, .. }: FileId) -> Result<Self> {
        let dir = fs::Dir::new(dir)?;
        Ok(Self { dir, device })
    }

    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        metadata_in(self.dir.fd()?, name)
    }

    pub fn read(&mut self) -> Result<Option<DirEntry>> {
        while let Some(entry) = self.dir.read().transpose()? {
            let name = entry.file_name();
            let kind = match entry.file_type() {
                _ if name == c"." || name == c".." => continue,
                // Not every file system keeps the type beside the name.
                FileType::Unknown => match metadata_in(self.dir.fd()?, name) {
                    Err(ErrorCode::NoEntry) => continue,
                    metadata => metadata?.kind,
                },
                kind => kind_of(kind),
            };
            let (device, inode) = (self.device, entry.ino());
            let id = FileId { device, inode };
            return Ok(Some(DirEntry { entry, kind, id }));
        }
        Ok(None)
    }
}
