//! Reaching a real path on Unix. Nothing here follows a link: meeting one is the error `loop`.

use std::fs::File;
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat, Timespec, Timestamps};
use rustix::io::Errno;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorStat, DescriptorType, NewTimestamp,
};

use super::fault::{Denial, Denied, ErrorCode, Intent, Result};
use super::path;
use super::policy::Checked;

/// Opens a folder only to name things in it.
#[cfg(target_os = "linux")]
const SEARCH: OFlags = OFlags::PATH.union(OFlags::DIRECTORY);
#[cfg(not(target_os = "linux"))]
const SEARCH: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY);

/// Opens a regular file or a folder, and refuses anything else without waiting on it.
pub fn open(path: &Checked, flags: OFlags, intent: Intent) -> Result<(OwnedFd, Stat)> {
    let refuse = |denial| Err(Denied::new(path.as_str(), intent, denial).into());
    let fd = match open_straight(path.as_str(), flags | OFlags::NONBLOCK | OFlags::NOCTTY) {
        // A socket, or a FIFO that nobody reads.
        Err(Errno::NXIO | Errno::OPNOTSUPP) => return refuse(Denial::Special),
        fd => fd?,
    };
    let stat = fs::fstat(&fd)?;
    match kind(&stat) {
        #[cfg(target_os = "linux")]
        FileType::RegularFile if stat.st_blocks == 0 && is_kernel_view(&fd)? => {
            refuse(Denial::System)
        }
        FileType::RegularFile | FileType::Directory => Ok((fd, stat)),
        _ => refuse(Denial::Special),
    }
}

pub fn open_folder(path: &Checked) -> Result<(OwnedFd, Stat)> {
    open(path, OFlags::RDONLY | OFlags::DIRECTORY, Intent::Read)
}

/// Containers and chroots mount these at other places than /proc and /sys.
#[cfg(target_os = "linux")]
fn is_kernel_view(fd: &OwnedFd) -> Result<bool> {
    const SYSFS_MAGIC: fs::FsWord = 0x6265_6572;
    Ok([fs::PROC_SUPER_MAGIC, SYSFS_MAGIC].contains(&fs::fstatfs(fd)?.f_type))
}

/// A name in a folder that is held open. It need not exist.
pub struct Entry {
    pub folder: OwnedFd,
    pub path: Checked,
}

impl Entry {
    pub fn at(path: Checked) -> Result<Self> {
        let folder = open_straight(path::parent(path.as_str()), SEARCH)?;
        Ok(Self { folder, path })
    }

    pub fn name(&self) -> &str {
        path::split(self.path.as_str()).1
    }

    pub fn stat(&self) -> Result<Stat> {
        Ok(stat_in(&self.folder, self.name())?)
    }

    pub fn read_link(&self) -> Result<String> {
        let target = fs::readlinkat(&self.folder, self.name(), Vec::new())?;
        target
            .into_string()
            .map_err(|_| ErrorCode::IllegalByteSequence.into())
    }
}

/// Whether `folder` has an entry `name`. It follows links on the way, so it is only for rules that forbid.
pub fn has_entry(folder: &str, name: &str) -> bool {
    stat_in(fs::CWD, path::join(folder, name)).is_ok()
}

/// The start of a regular file as text, for a rule that forbids.
pub fn read_start(path: &str) -> Option<String> {
    const MAX_BYTES: u64 = 1 << 20;
    let fd = open_straight(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY).ok()?;
    let file = kind(&fs::fstat(&fd).ok()?)
        .is_file()
        .then(|| File::from(fd))?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn is_folder(path: &Checked) -> bool {
    open_straight(path.as_str(), SEARCH).is_ok()
}

pub fn stat_in(folder: impl AsFd, name: impl rustix::path::Arg) -> rustix::io::Result<Stat> {
    fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)
}

/// Whether a path that the user wrote is, as far as it exists, a real one.
pub fn has_no_links(written: &str) -> bool {
    // Nothing can be opened so, which saves closing it.
    matches!(
        open_straight(written, OFlags::WRONLY | OFlags::DIRECTORY),
        Err(Errno::ISDIR | Errno::NOENT | Errno::NOTDIR)
    )
}

/// Whether all of `path` exists, with no link in it. False where the system can't tell that at once.
pub fn exists_without_links(path: &str) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let (flags, no_links) = (OFlags::PATH | OFlags::CLOEXEC, fs::ResolveFlags::NO_SYMLINKS);
            fs::openat2(fs::CWD, path, flags, Mode::empty(), no_links).is_ok()
        }
        _ => {
            let _ = path;
            false
        }
    }
}

/// The target of a link on the way to a path that the user wrote.
pub fn link_target(step: &str) -> Option<String> {
    let target = fs::readlink(step, Vec::new()).ok()?;
    Some(target.to_string_lossy().into_owned())
}

/// A new file with such a name is for its owner alone. WASI has no other way to ask for that, and
/// without it the draft of a private file could be read by anyone.
const PRIVATE_PREFIX: &str = ".private-";

fn open_straight(path: &str, flags: OFlags) -> rustix::io::Result<OwnedFd> {
    let flags = flags | OFlags::CLOEXEC;
    let name = path.rsplit('/').next().unwrap_or_default();
    let mode = Mode::from_raw_mode(match flags.contains(OFlags::CREATE) {
        true if name.starts_with(PRIVATE_PREFIX) => 0o600,
        true => 0o666,
        false => 0,
    });
    #[cfg(target_os = "linux")]
    match fs::openat2(fs::CWD, path, flags, mode, fs::ResolveFlags::NO_SYMLINKS) {
        // A kernel older than 5.6, or a seccomp filter that is.
        Err(Errno::NOSYS | Errno::PERM) => {}
        opened => return opened,
    }
    open_stepwise(path, flags, mode)
}

fn open_stepwise(path: &str, flags: OFlags, mode: Mode) -> rustix::io::Result<OwnedFd> {
    let step = |folder: &OwnedFd, name: &str, flags: OFlags, mode| {
        let is_link = || stat_in(folder, name).is_ok_and(|stat| kind(&stat).is_symlink());
        match fs::openat(
            folder,
            name,
            flags | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            mode,
        ) {
            // Systems differ in what they call a link that they may not follow.
            Err(Errno::NOTDIR | Errno::MLINK) if is_link() => Err(Errno::LOOP),
            opened => opened,
        }
    };
    let mut names = path::names(path);
    let last = names.next_back().unwrap_or(".");
    let root = fs::open("/", SEARCH | OFlags::CLOEXEC, Mode::empty())?;
    let folder = names.try_fold(root, |folder, name| {
        step(&folder, name, SEARCH, Mode::empty())
    })?;
    step(&folder, last, flags, mode)
}

/// What tells one file from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the types of `Stat` differ by platform"
)]
impl FileId {
    pub fn of(stat: &Stat) -> Self {
        Self {
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
        }
    }
}

pub fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

pub fn size(stat: &Stat) -> u64 {
    stat.st_size.try_into().unwrap_or(0)
}

pub fn wasi_type(kind: FileType) -> DescriptorType {
    match kind {
        FileType::RegularFile => DescriptorType::RegularFile,
        FileType::Directory => DescriptorType::Directory,
        FileType::Symlink => DescriptorType::SymbolicLink,
        FileType::Fifo => DescriptorType::Fifo,
        FileType::CharacterDevice => DescriptorType::CharacterDevice,
        FileType::BlockDevice => DescriptorType::BlockDevice,
        // The preview 1 adapter, which Python and JavaScript guests use, traps on `socket`.
        FileType::Socket | FileType::Unknown => DescriptorType::Unknown,
    }
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the types of `Stat` differ by platform"
)]
pub fn wasi_stat(stat: &Stat) -> DescriptorStat {
    // WASI has no time before 1970.
    let time = |seconds: i64, nanoseconds: u32| {
        Some(Datetime {
            seconds: seconds.try_into().ok()?,
            nanoseconds,
        })
    };
    DescriptorStat {
        type_: wasi_type(kind(stat)),
        link_count: stat.st_nlink as u64,
        size: size(stat),
        data_access_timestamp: time(stat.st_atime as i64, stat.st_atime_nsec as u32),
        data_modification_timestamp: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
        status_change_timestamp: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
    }
}

pub fn timestamps(accessed: NewTimestamp, modified: NewTimestamp) -> Result<Timestamps> {
    let timespec = |time| -> Result<Timespec> {
        let (tv_sec, tv_nsec) = match time {
            NewTimestamp::NoChange => (0, fs::UTIME_OMIT),
            NewTimestamp::Now => (0, fs::UTIME_NOW),
            NewTimestamp::Timestamp(time) => (
                time.seconds.try_into().map_err(|_| ErrorCode::Overflow)?,
                time.nanoseconds.min(999_999_999) as _,
            ),
        };
        Ok(Timespec { tv_sec, tv_nsec })
    };
    Ok(Timestamps {
        last_access: timespec(accessed)?,
        last_modification: timespec(modified)?,
    })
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
            assert_eq!(open_straight(&path, flags).map(drop), expected, "{path}");
            let stepwise = open_stepwise(&path, flags, Mode::empty());
            assert_eq!(stepwise.map(drop), expected, "{path}");
        }
    }
}
