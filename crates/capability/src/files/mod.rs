//! `wasi:filesystem` and `cubby:plugin/files`, held to a plugin's grants. `docs/files.md` states the rules.
//!
//! The guest has one preopen, `/`, so every path arrives here as the user knows it. `access`
//! makes it a real path, `policy` judges that, and `sys` acts on the judged path without ever
//! following a link: a path that is swapped in between fails, rather than leading elsewhere.

mod access;
mod contract;
mod descriptor;
mod entries;
mod fault;
mod flush;
mod grants;
pub mod hide;
mod link;
mod link_targets;
mod listing;
mod markers;
mod meter;
mod moves;
pub mod names;
mod open_file;
mod own;
mod pace;
pub mod path;
mod personal;
pub mod policy;
mod replace;
pub mod sieve;
mod sqlite;
mod sys;
#[cfg(test)]
mod tests;
mod vetting;
mod wasi;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cubby_config::{FileGrants, Home};
use cubby_model::{CallLog, Caller, Workspace};
use wasmtime::component::ResourceTable;

use self::access::Access;
pub use self::fault::{Intent, NotSynced};
pub use self::grants::{NoWorkspace, workspace_paths};
use self::hide::Hide;
pub use self::link::link;
use self::link_targets::LinkTargets;
use self::meter::Meter;
use self::own::OwnPaths;
use self::policy::Policy;
pub use self::replace::Leftover;
use self::wasi::LastFound;

/// What one plugin is granted, as the user wrote it.
#[derive(Debug, Default)]
pub struct FileRules {
    grants: FileGrants,
    own: OwnPaths,
    hide: OnceLock<Hide>,
    link_targets: LinkTargets,
}

impl FileRules {
    pub fn new(grants: &FileGrants, home: &Home) -> Self {
        Self {
            grants: grants.clone(),
            own: OwnPaths::of(home),
            hide: OnceLock::new(),
            link_targets: LinkTargets::default(),
        }
    }

    /// Puts the ends of these links out of reach too: whoever can write there chooses a plugin.
    pub fn guarding(mut self, plugin_links: &[PathBuf]) -> Self {
        plugin_links.iter().for_each(|link| self.own.add_link(link));
        self
    }

    fn hide(&self) -> &Hide {
        self.hide.get_or_init(|| Hide::new(&self.grants.hide))
    }
}

/// The files of one call. The default has no access.
#[derive(Default)]
pub struct Files {
    terms: Option<Terms>,
    /// Made when the guest first names a path, which most calls never do.
    access: OnceLock<Arc<Access>>,
    last_found: Option<LastFound>,
}

#[derive(Clone, Default)]
struct Terms {
    rules: Arc<FileRules>,
    workspace: Workspace,
    caller: Option<Caller>,
    read_only: bool,
    write_limit: u64,
    call_log: CallLog,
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
            terms: Some(Terms {
                rules,
                workspace,
                caller: Some(caller),
                read_only,
                write_limit,
                call_log,
            }),
            ..Self::default()
        }
    }

    /// What this call may read and write.
    pub fn folders(&self) -> Vec<Folder> {
        self.access().policy.folders()
    }

    /// Waits until the call's renames are on the disk.
    pub fn sync_renames(&self) -> wasmtime::Result<()> {
        let Some(access) = self.access.get() else {
            return Ok(());
        };
        match access.unsynced.sync() {
            Ok(()) => Ok(()),
            Err(fault) => Err(NotSynced(access.report(fault)?.name()).into()),
        }
    }

    /// Ends the call's access.
    pub fn into_leftover(self) -> Option<Leftover> {
        self.access.get()?.leftover.lock().take()
    }

    fn access(&self) -> &Arc<Access> {
        self.access.get_or_init(|| {
            let terms = self.terms.clone().unwrap_or_default();
            Arc::new(Access::new(
                Policy::new(
                    terms.rules,
                    &terms.workspace,
                    terms.caller.as_ref(),
                    terms.read_only,
                ),
                Meter::new(terms.write_limit, terms.call_log),
            ))
        })
    }
}

/// What [`link`] needs of a store's data.
pub struct FilesView<'a> {
    pub files: &'a mut Files,
    pub table: &'a mut ResourceTable,
}
