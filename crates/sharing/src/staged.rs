//! A plugin's next file, whole and on the disk before `cubby.toml` records its digest.
//!
//! Saving that digest is the one step that installs it. If the command dies before it has renamed the
//! file too, the next cubby does that.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cubby_config::{ConfigEdit, Home};
use cubby_model::{Digest, PluginName, is_plugin_file};
use cubby_platform::disk::{self, DRAFT_PREFIX};

use super::pin;

/// Only the holder of a [`ConfigEdit`] may make one. It is deleted if it is dropped.
pub struct Staged {
    draft: PathBuf,
    file: PathBuf,
    is_recorded: bool,
}

impl Staged {
    pub fn write(file: &Path, component: &[u8]) -> io::Result<Self> {
        let mut name = OsString::from(DRAFT_PREFIX);
        name.extend(file.file_name());
        let staged = Self {
            draft: file.with_file_name(name),
            file: file.to_owned(),
            is_recorded: false,
        };
        file.parent().map(fs::create_dir_all).transpose()?;
        let mut draft = File::create(&staged.draft)?;
        if let Ok(old) = file.metadata() {
            draft.set_permissions(old.permissions())?;
        }
        draft.write_all(component)?;
        draft.sync_all()?;
        disk::sync_name(&staged.draft)?;
        Ok(staged)
    }

    /// Once `cubby.toml` records it.
    pub fn put_in_place(mut self) -> io::Result<()> {
        self.is_recorded = true;
        fs::rename(&self.draft, &self.file)?;
        disk::sync_name(&self.file)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.is_recorded {
            let _ = fs::remove_file(&self.draft);
        }
    }
}

/// Waits for a command that is installing a plugin, and finishes what one that died has left.
pub fn recover(home: &Home) -> anyhow::Result<()> {
    if leftovers(home).is_empty() {
        return Ok(());
    }
    let edit = ConfigEdit::begin(home)?;
    for (draft, file) in leftovers(home) {
        let pin = &edit.config().plugin(&PluginName::of_file(&file)?).pin;
        let is_recorded =
            pin.digest.is_some() && pin::covers(pin, home, &Digest::of(&fs::read(&draft)?));
        let staged = Staged {
            draft,
            file,
            is_recorded,
        };
        if is_recorded {
            staged.put_in_place()?;
        }
    }
    Ok(())
}

/// Each with the file that it is for.
fn leftovers(home: &Home) -> Vec<(PathBuf, PathBuf)> {
    let entries = fs::read_dir(&home.plugins).into_iter().flatten().flatten();
    let staged = |entry: fs::DirEntry| {
        let file = home
            .plugins
            .join(entry.file_name().to_str()?.strip_prefix(DRAFT_PREFIX)?);
        is_plugin_file(&file).then(|| (entry.path(), file))
    };
    entries.filter_map(staged).collect()
}
