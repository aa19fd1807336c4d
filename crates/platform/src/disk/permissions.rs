//! Who can read and write a file, kept when another file takes its place.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

/// Gives `new` the owner, group, ACL and mode of `old`, or fails: only root can give a file away.
/// The set-ID bits are dropped, as a write to `old` would drop them.
pub fn copy_permissions(old: &File, new: &File) -> io::Result<()> {
    let (wanted, present) = (old.metadata()?, new.metadata()?);
    if (wanted.uid(), wanted.gid()) != (present.uid(), present.gid()) {
        fchown(new, Some(wanted.uid()), Some(wanted.gid())).map_err(|error| {
            let why = format!("its owner and group can't be kept: {error}");
            io::Error::new(error.kind(), why)
        })?;
    }
    #[cfg(target_os = "linux")]
    copy_attributes(old, new)?;
    let mode = wanted.mode() & 0o777;
    // Some file systems have one mode for all files, and refuse to set any.
    if new.metadata()?.mode() & 0o777 != mode {
        new.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

/// Linux keeps ACLs and security labels as extended attributes.
#[cfg(target_os = "linux")]
fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    use rustix::buffer::spare_capacity;
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
    use rustix::io::Errno;

    /// The kernel's limit on a value, and on the list of names.
    const MAX_BYTES: usize = 64 << 10;

    let copy = |name: &[u8]| {
        let mut value = Vec::with_capacity(MAX_BYTES);
        fgetxattr(old, name, spare_capacity(&mut value))?;
        fsetxattr(new, name, &value, XattrFlags::empty())
    };
    // A new file starts with its folder's default ACL, which may let more people in.
    match fremovexattr(new, "system.posix_acl_access") {
        Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => {}
        Err(error) => return Err(error.into()),
    }
    let mut names = Vec::with_capacity(MAX_BYTES);
    match flistxattr(old, spare_capacity(&mut names)) {
        Ok(_) | Err(Errno::NOTSUP) => {}
        Err(error) => return Err(error.into()),
    }
    for name in names.split(|byte| *byte == 0) {
        if name.starts_with(b"system.") {
            copy(name)?;
        } else if name.starts_with(b"user.") || name == b"security.selinux" {
            // Not every user may set these, and a file system may fix one label for all files.
            let _ = copy(name);
        }
    }
    Ok(())
}
