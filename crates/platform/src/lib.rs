//! All that differs between operating systems.

pub mod disk;
pub mod fs;
pub mod process;
