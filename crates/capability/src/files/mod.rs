//! Files, held to a plugin's grants. `docs/files.md` states the rules. Only `p2` knows WASI.
//!
//! The guest has one preopen, `/`, so every path arrives here as the user knows it. `filesystem`
//! makes it a real path, `policy` checks that, and `disk` acts on the checked path without ever
//! following a link: a path that is swapped in between fails, rather than leading elsewhere.

mod caller_folders;
mod descriptor;
mod disk;
mod error;
mod filesystem;
mod flush;
mod grants;
pub mod hide;
mod link_targets;
mod listing;
mod markers;
mod move_checks;
mod moves;
pub mod names;
mod open_file;
mod own;
pub mod p2;
pub mod path;
pub mod policy;
mod quota;
mod replace;
mod sqlite;
#[cfg(test)]
mod tests;
mod time_slice;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cubby_config::{FileGrants, Home};
use cubby_model::{CallLog, Caller, Workspace};

pub use self::error::{Intent, NotSynced};
use self::filesystem::Filesystem;
pub use self::grants::{NoWorkspace, workspace_paths};
use self::hide::Hide;
use self::link_targets::LinkTargets;
use self::policy::Policy;
use self::quota::Quota;

/// What one plugin is granted, as the user wrote it.
#[derive(Debug, Default)]
pub struct FileRules {
    grants: FileGrants,
    /// cubby's own files and folders.
    own: Vec<PathBuf>,
    /// Whether a project's file wrote the grants, which then lift no default protection.
    is_projects: bool,
    hide: OnceLock<Hide>,
    link_targets: LinkTargets,
}

impl FileRules {
    pub fn new(grants: &FileGrants, home: &Home) -> Self {
        let (is_projects, home) = (home.project.is_some(), home.owner());
        let own = [&home.plugins, &home.data, &home.cache, &home.config_file];
        Self {
            grants: grants.clone(),
            own: own.map(PathBuf::clone).into(),
            is_projects,
            ..Self::default()
        }
    }

    /// Puts the ends of these links out of reach too: whoever can write there chooses a plugin.
    pub fn guarding(mut self, plugin_links: &[PathBuf]) -> Self {
        self.own.extend_from_slice(plugin_links);
        self
    }

    fn hide(&self) -> &Hide {
        self.hide.get_or_init(|| Hide::new(&self.grants.hide))
    }
}

/// The files of one call. The default has no access.
#[derive(Default)]
pub struct Files {
    rules: Arc<FileRules>,
    workspace: Workspace,
    caller: Option<Caller>,
    read_only: bool,
    write_limit: u64,
    call_log: CallLog,
    /// Made when the guest first names a path, as it takes a look at the disk.
    filesystem: OnceLock<Filesystem>,
}

/// A granted folder or file, at its real path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub path: String,
    pub writable: bool,
}

impl Files {
    pub fn new(
        rules: Arc<FileRules>,
        workspace: Workspace,
        caller: Caller,
        read_only: bool,
        write_limit: u64,
        call_log: CallLog,
    ) -> Self {
        Self {
            rules,
            workspace,
            caller: Some(caller),
            read_only,
            write_limit,
            call_log,
            filesystem: OnceLock::new(),
        }
    }

    /// What this call may read and write.
    pub fn folders(&self) -> Vec<Folder> {
        self.filesystem().policy.folders()
    }

    /// Waits until the call's renames are on the disk.
    pub fn sync_renames(&self) -> Result<(), NotSynced> {
        let synced = self
            .filesystem
            .get()
            .map_or(Ok(()), |it| it.unsynced.sync());
        synced.map_err(NotSynced)
    }

    /// Begins one more call of an instance that lasts. What it has open stays open.
    pub fn renew(&mut self) {
        match self.filesystem.take() {
            Some(mut filesystem) => {
                filesystem.policy = self.policy();
                filesystem.quota.renew();
                self.filesystem = filesystem.into();
            }
            None => self.filesystem().unsynced.stop_deferring(),
        }
    }

    fn filesystem(&self) -> &Filesystem {
        self.filesystem.get_or_init(|| {
            let quota = Quota::new(self.write_limit, self.call_log.clone());
            Filesystem::new(self.policy(), quota)
        })
    }

    fn policy(&self) -> Policy {
        let (rules, caller) = (self.rules.clone(), self.caller.as_ref());
        Policy::new(rules, &self.workspace, caller, self.read_only)
    }
}
