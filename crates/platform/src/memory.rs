//! How much memory the process may have, and how much it has used.

use std::fs;
use std::mem::MaybeUninit;
use std::path::Path;

/// All of the machine's, in bytes.
pub fn physical() -> u64 {
    #[expect(unsafe_code)]
    // SAFETY: `sysconf` only reads a setting.
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) });
    (pages as u64).saturating_mul(size as u64)
}

/// The lowest limit of the process's cgroup and those around it. Only Linux has any.
pub fn cgroup_limit() -> Option<u64> {
    lowest_limit(
        &fs::read_to_string("/proc/self/cgroup").ok()?,
        Path::new("/sys/fs/cgroup"),
    )
}

/// `memberships` has lines of `ID:CONTROLLERS:PATH`. Version 2 of cgroups names no controllers.
fn lowest_limit(memberships: &str, root: &Path) -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok();
        let limits = Path::new(path).ancestors().filter_map(read);
        limits.filter_map(|limit| limit.trim().parse().ok()).min()
    };
    memberships.lines().filter_map(of_line).min()
}

/// The most that this process has had resident, in bytes.
pub fn peak_resident() -> u64 {
    const UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };
    if cfg!(target_os = "linux") {
        // There `getrusage` carries the parent's peak over into a program that it starts.
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next());
        return peak.and_then(|peak| peak.parse().ok()).unwrap_or(0) * UNIT;
    }
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    #[expect(unsafe_code)]
    // SAFETY: the pointer is to a whole `rusage`, for which zeroes are valid too.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
        usage.assume_init()
    };
    usage.ru_maxrss as u64 * UNIT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_cgroup_and_its_parents_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/memory.max", "3000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.max", "5000\n"),
            ("memory/memory.limit_in_bytes", "7000\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        let limit = |memberships| lowest_limit(memberships, root.path());
        assert_eq!(limit("0::/a/b/c\n"), Some(3000));
        assert_eq!(limit("5:cpu:/a\n4:memory:/docker/1f\n"), Some(7000));
        assert_eq!(limit("0::/\n"), None);
    }
}
