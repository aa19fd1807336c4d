//! The programs and folders of a person's desktop.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Opens the file that it is given in the program for its type.
pub const OPENER: &str = "xdg-open";

/// A program and its first arguments. Given a title and a body, it shows them as a notification.
/// Where that can be clicked, it then prints [`CLICKED`].
pub const NOTIFIER: (&str, &[&str]) = cfg_select! {
    target_os = "macos" => ("osascript", &[
        "-e", "on run argv",
        "-e", "display notification (item 2 of argv) with title (item 1 of argv)",
        "-e", "end run",
    ]),
    _ => ("notify-send", &["--app-name=cubby", "--action=default=Show the call"]),
};

pub const CLICKED: &[u8] = b"default\n";

/// The folder of a Python environment that holds its programs.
pub const VENV_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// Where desktop applications keep their settings.
pub fn app_settings(folders: &impl BaseStrategy) -> PathBuf {
    cfg_select! {
        target_os = "macos" => folders.data_dir(),
        _ => folders.config_dir(),
    }
}

pub fn zed_settings(folders: &impl BaseStrategy) -> PathBuf {
    cfg_select! {
        target_os = "macos" => folders.home_dir().join(".config/zed"),
        windows => folders.config_dir().join("Zed"),
        _ => folders.config_dir().join("zed"),
    }
}
