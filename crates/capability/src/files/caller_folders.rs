//! `${subject}`: a folder for each caller.

use std::path::Path;

use cubby_model::{Caller, folder_name};
use cubby_platform::disk::create_private_dir;

use super::grants::ResolvedPath;
use super::names::fold;
use super::path::{self, within};

/// The folder that holds one for each caller.
#[derive(Debug)]
pub struct CallerFolders {
    folded: String,
}

impl CallerFolders {
    /// Also gives the way to `caller`'s folder, which it makes if need be. There is none if that is
    /// a link, as it could lead to another's.
    pub fn open(written: &Path, caller: &Caller) -> Option<(Self, Option<ResolvedPath>)> {
        let (parent, name) = (
            ResolvedPath::of(written)?.end,
            folder_name(&caller.to_string()),
        );
        let own = ResolvedPath::of(written.join(&name))
            .filter(|own| own.end == path::join(&parent, &name));
        if let Some(own) = &own
            && let Err(error) = create_private_dir(Path::new(&own.end))
        {
            tracing::warn!("can't make {}: {error}", own.end);
        }
        let folded = fold(&parent);
        Some((Self { folded }, own))
    }

    pub fn holds(&self, folded: &str) -> bool {
        within(folded, &self.folded)
    }

    /// Whether a grant of the folder `granted` stops short of `path`. One that merely lies above
    /// this folder does not give what is in it. Both are folded.
    pub fn shields(&self, path: &str, granted: &str) -> bool {
        self.holds(path) && !self.holds(granted)
    }
}
