//! Whether a call that is running holds something that has since been taken away.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use cubby_backend::Installation;
use cubby_config::{Grant, PluginConfig};
use cubby_model::{Caller, PluginName, Tool};

use super::{Catalog, Plugin, ToolRules, mentions};

/// Reads on from "`plugin` was stopped: ".
#[derive(Debug, thiserror::Error)]
pub enum Revocation {
    #[error("it was removed")]
    Removed,
    #[error("its project's file has changed")]
    Project,
    #[error("it was disabled")]
    PluginDisabled,
    #[error("its grant `{0}` was taken away or narrowed")]
    Grant(Grant),
    #[error("its `hide` has a new pattern")]
    Hide,
    #[error("the tool was disabled")]
    Disabled,
    #[error("its caller may no longer use it")]
    Caller,
}

pub(super) struct Installed {
    pub catalog: Weak<Catalog>,
    pub name: PluginName,
    pub file: PathBuf,
    pub source: Option<String>,
}

impl Installation for Installed {
    /// Looks at the disk, as a command has no watcher, and a server's may be behind.
    fn has_ended(&self) -> bool {
        // In this order, as `cubby add` deletes the old file, saves the new source, and then puts the new file there.
        matches!(self.file.try_exists(), Ok(false))
            || self.catalog.upgrade().is_some_and(|catalog| {
                self.source != catalog.current().config.plugin(&self.name).source
            })
    }
}

impl Catalog {
    /// What `caller`'s running call of `plugin`, or of its `tool`, has lost.
    pub fn revocation(
        self: &Arc<Self>,
        plugin: &Plugin,
        tool: Option<&Tool>,
        caller: &Caller,
    ) -> Option<Revocation> {
        if plugin.is_projects() && self.current().project_home(plugin.name.as_str()).is_none() {
            return Some(Revocation::Project);
        }
        if plugin.grants.installation.has_ended() {
            return Some(Revocation::Removed);
        }
        let snapshot = self.current();
        let (held, now) = (&plugin.config, snapshot.config.plugin(&plugin.name));
        if *held == now {
            return None;
        }
        let (view, tools) = (snapshot.seen_by(caller), &plugin.listing.tools);
        let rules = ToolRules::new(&plugin.name, &now, tools);
        if now.is_disabled {
            Some(Revocation::PluginDisabled)
        } else if let Some(grant) = lost_grant(held, &now) {
            Some(Revocation::Grant(grant))
        } else if now
            .files
            .hide
            .iter()
            .any(|it| !held.files.hide.contains(it))
        {
            Some(Revocation::Hide)
        } else if tool.is_some_and(|tool| rules.disables(tool)) {
            Some(Revocation::Disabled)
        } else {
            let is_barred = |tool| !view.passes(&mentions::callers(&now, tools, tool));
            (!view.has_plugin(&plugin.name) || tool.is_some_and(is_barred))
                .then_some(Revocation::Caller)
        }
    }
}

fn lost_grant(held: &PluginConfig, now: &PluginConfig) -> Option<Grant> {
    let kept = now.grants();
    // A `read` folder inside a `write` one is read-only.
    let is_narrowed = |grant: &Grant| {
        let mut new_reads = now
            .files
            .read
            .iter()
            .filter(|it| !held.files.read.contains(it));
        matches!(grant, Grant::Write(folder) if new_reads.any(|read| read.lies_below(folder)))
    };
    let mut grants = held.grants().into_iter();
    grants.find(|grant| !kept.contains(grant) || is_narrowed(grant))
}
