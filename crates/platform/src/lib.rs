//! All that differs between operating systems.

pub mod desktop;
pub mod disk;
pub mod fs;
pub mod memory;
pub mod net;
pub mod process;
pub mod stdio;
