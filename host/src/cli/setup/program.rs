//! The path by which clients start this program.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Context;
use cubby_config::Home;
use cubby_platform::disk;
use etcetera::BaseStrategy;

use crate::cli::output;

/// This program, or a copy of it if it lies where it may be deleted without notice.
pub fn lasting_path(home: &Home) -> anyhow::Result<PathBuf> {
    let program = env::current_exe().context("can't tell where this program is")?;
    if !is_cached(&program) {
        return Ok(program);
    }
    // In `data/`, as no plugin may reach it.
    let copy = home.data.join("bin").join("cubby");
    keep(&program, &copy).with_context(|| format!("can't copy cubby to {}", copy.display()))?;
    output::note(format_args!(
        "This cubby runs from a cache, so the client gets a copy of it: {}\n\
         Run this command again after an upgrade.",
        copy.display()
    ));
    Ok(copy)
}

fn keep(program: &Path, copy: &Path) -> io::Result<()> {
    if !is_this_program(copy) {
        disk::write_private(copy, &fs::read(program)?)?;
    }
    disk::make_private_program(copy)
}

/// Whether `file` has the very bytes of this program.
pub fn is_this_program(file: &Path) -> bool {
    let compare = || {
        let own = env::current_exe()?;
        io::Result::Ok(
            fs::canonicalize(file)? == own
                || fs::metadata(file)?.len() == fs::metadata(&own)?.len()
                    && fs::read(file)? == fs::read(&own)?,
        )
    };
    compare().unwrap_or(false)
}

/// Whether `program` was unpacked for one run, as by `uvx` or `npx`.
pub fn is_cached(program: &Path) -> bool {
    let folders = etcetera::base_strategy::choose_native_strategy();
    let caches = folders.map(|folders| folders.cache_dir());
    // The runners' caches can be moved anywhere, but keep these names inside.
    let is_runners = |name: &str| {
        let uv_version = name.strip_prefix("archive-v");
        name == "_npx" || uv_version.is_some_and(|it| it.parse::<u8>().is_ok())
    };
    caches.is_ok_and(|caches| program.starts_with(caches))
        || program.iter().filter_map(|it| it.to_str()).any(is_runners)
}
