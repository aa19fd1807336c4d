//! Opening an absolute path that has no link in it.

use std::fs::File;
use std::os::fd::OwnedFd;

use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;

use super::dir::metadata_in;
use super::{ErrorCode, FileKind, Metadata};

/// Opens a directory only to name things in it.
pub(super) const SEARCH: OFlags = OFlags::DIRECTORY.union(cfg_select! {
    target_os = "linux" => OFlags::PATH,
    _ => OFlags::RDONLY,
});

/// The default opens to read.
#[derive(Clone, Copy, Default)]
pub struct OpenOptions {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    /// With `create`: fail if the name is taken.
    pub exclusive: bool,
    pub truncate: bool,
    pub directory: bool,
}

impl OpenOptions {
    pub fn reads(self) -> bool {
        self.read || !self.write
    }

    pub fn may_change(self) -> bool {
        self.write || self.create || self.truncate
    }

    pub fn is_exclusive(self) -> bool {
        self.create && self.exclusive
    }
}

pub enum OpenError {
    /// A FIFO, a socket or a device.
    Special,
    /// A file of the kernel's own. Containers mount these at other places than /proc and /sys.
    Kernel,
    Failed(ErrorCode),
}

/// Opens a regular file or a directory, and refuses anything else without waiting on it. A new
/// file that `is_private` is for its owner alone.
pub fn open(
    path: &str,
    options: OpenOptions,
    is_private: bool,
) -> Result<(File, Metadata), OpenError> {
    let mut flags = match (options.reads(), options.may_change()) {
        (true, true) => OFlags::RDWR,
        (false, true) => OFlags::WRONLY,
        (_, false) => OFlags::RDONLY,
    };
    flags.set(OFlags::CREATE, options.create);
    flags.set(OFlags::EXCL, options.is_exclusive());
    flags.set(OFlags::TRUNC, options.truncate);
    flags.set(OFlags::DIRECTORY, options.directory);
    let mode = Mode::from_raw_mode(match options.create {
        true if is_private => 0o600,
        true => 0o666,
        false => 0,
    });
    let failed = |errno: Errno| OpenError::Failed(errno.into());
    let fd = match open_without_links(path, flags | OFlags::NONBLOCK | OFlags::NOCTTY, mode) {
        // A socket, or a FIFO that nobody reads.
        Err(Errno::NXIO | Errno::OPNOTSUPP) => return Err(OpenError::Special),
        fd => fd.map_err(failed)?,
    };
    let stat = fs::fstat(&fd).map_err(failed)?;
    let metadata = Metadata::new(&stat);
    match metadata.kind {
        #[cfg(target_os = "linux")]
        FileKind::File if stat.st_blocks == 0 && is_kernel_view(&fd).map_err(failed)? => {
            Err(OpenError::Kernel)
        }
        FileKind::File | FileKind::Directory => Ok((fd.into(), metadata)),
        _ => Err(OpenError::Special),
    }
}

#[cfg(target_os = "linux")]
fn is_kernel_view(fd: &OwnedFd) -> rustix::io::Result<bool> {
    const SYSFS_MAGIC: fs::FsWord = 0x6265_6572;
    Ok([fs::PROC_SUPER_MAGIC, SYSFS_MAGIC].contains(&fs::fstatfs(fd)?.f_type))
}

/// Whether `path` is, as far as it exists, a real one.
pub fn has_no_links(path: &str) -> bool {
    // Nothing can be opened so, which saves closing it.
    let opened = open_without_links(path, OFlags::WRONLY | OFlags::DIRECTORY, Mode::empty());
    matches!(opened, Err(Errno::ISDIR | Errno::NOENT | Errno::NOTDIR))
}

pub(super) fn open_without_links(path: &str, flags: OFlags, mode: Mode) -> Result<OwnedFd, Errno> {
    let flags = flags | OFlags::CLOEXEC;
    #[cfg(target_os = "linux")]
    match fs::openat2(fs::CWD, path, flags, mode, fs::ResolveFlags::NO_SYMLINKS) {
        // A kernel older than 5.6, or a seccomp filter that is.
        Err(Errno::NOSYS | Errno::PERM) => {}
        opened => return opened,
    }
    open_stepwise(path, flags, mode)
}

fn open_stepwise(path: &str, flags: OFlags, mode: Mode) -> Result<OwnedFd, Errno> {
    let step = |dir: &OwnedFd, name: &str, flags: OFlags, mode| {
        let is_link = || metadata_in(dir, name).is_ok_and(|it| it.kind == FileKind::Symlink);
        match fs::openat(dir, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode) {
            // Systems differ in what they call a link that they may not follow.
            Err(Errno::NOTDIR | Errno::MLINK) if is_link() => Err(Errno::LOOP),
            opened => opened,
        }
    };
    let mut names = path.split('/').filter(|name| !matches!(*name, "" | "."));
    let last = names.next_back().unwrap_or(".");
    let root = fs::open("/", SEARCH | OFlags::CLOEXEC, Mode::empty())?;
    let dir = names.try_fold(root, |dir, name| step(&dir, name, SEARCH, Mode::empty()))?;
    step(&dir, last, flags, mode)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn neither_way_of_opening_follows_a_link() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("dir")).unwrap();
        std::fs::write(root.join("dir/file"), "").unwrap();
        symlink("dir", root.join("to-dir")).unwrap();
        symlink("dir/file", root.join("to-file")).unwrap();
        symlink("nothing", root.join("dangling")).unwrap();
        for (path, flags, expected) in [
            ("dir/file", OFlags::RDONLY, Ok(())),
            ("dir", SEARCH, Ok(())),
            ("dir/none", OFlags::RDONLY, Err(Errno::NOENT)),
            ("dir/file", SEARCH, Err(Errno::NOTDIR)),
            ("to-dir", SEARCH, Err(Errno::LOOP)),
            ("to-dir/file", OFlags::RDONLY, Err(Errno::LOOP)),
            ("to-file", OFlags::RDONLY, Err(Errno::LOOP)),
            ("to-file", SEARCH, Err(Errno::LOOP)),
            (
                "dangling",
                OFlags::WRONLY | OFlags::CREATE,
                Err(Errno::LOOP),
            ),
        ] {
            let path = format!("{}/{path}", root.display());
            for open in [open_without_links, open_stepwise] {
                let opened = open(&path, flags, Mode::empty());
                assert_eq!(opened.map(drop), expected, "{path}");
            }
        }
    }
}
