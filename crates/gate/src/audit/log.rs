//! Where a log lies. Each caller has a series of files, so that none can push out another's records.

use std::io;
use std::path::PathBuf;

use cubby_config::Home;
use cubby_model::{Caller, folder_name};
use cubby_platform::disk;

use super::Series;

const REMOTE_CALLERS: &str = "callers";

#[derive(Clone)]
pub struct Log {
    pub folder: PathBuf,
    name: &'static str,
}

impl Log {
    pub fn calls(home: &Home) -> Self {
        Self::new(home, "calls")
    }

    /// Apart from the calls, so that a talkative plugin can't push their records out.
    pub fn plugins(home: &Home) -> Self {
        Self::new(home, "plugins")
    }

    fn new(home: &Home, name: &'static str) -> Self {
        let folder = home.owner().data.join("audit");
        Self { folder, name }
    }

    /// Takes the text of a [`Caller`].
    pub fn series_of(&self, caller: &str) -> Series {
        let mut folder = self.folder.clone();
        if caller != Caller::Local.to_string() {
            folder.extend([REMOTE_CALLERS, &folder_name(caller)]);
        }
        Series::new(folder, self.name)
    }

    pub fn all_series(&self) -> io::Result<Vec<Series>> {
        let mut folders = vec![self.folder.clone()];
        let remote = disk::list_if_present(&self.folder.join(REMOTE_CALLERS))?;
        folders.extend(remote.into_iter().filter(|path| path.is_dir()));
        let series = |folder| Series::new(folder, self.name);
        Ok(folders.into_iter().map(series).collect())
    }
}
