//! This process: its program, its user and its limits.

use std::path::PathBuf;
use std::{env, io};

/// Where this program was started from, though an update may have replaced that file since.
pub fn installed_program() -> io::Result<PathBuf> {
    let program = env::current_exe()?;
    // How Linux names a running program whose file is gone.
    let program = program.to_string_lossy();
    Ok(program.trim_end_matches(" (deleted)").into())
}
