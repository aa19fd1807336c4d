//! What a backend is given for one plugin.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cubby_accounts::Accounts;
use cubby_config::{Home, Limits, PluginConfig};
use cubby_model::{CallLog, Caller, Exceeded, ListKind, Listing, PluginName, Request};
use cubby_store::Store;

/// All that a person has granted one plugin.
pub struct PluginGrants {
    pub plugin: PluginName,
    pub config: Arc<PluginConfig>,
    pub limits: Arc<Limits>,
    pub home: Arc<Home>,
    /// Whether cubby serves with `--read-only`.
    pub read_only: bool,
    /// The plugin files that are symlinks. No grant reaches their targets.
    pub linked_plugins: Vec<PathBuf>,
    pub accounts: Option<Arc<Accounts>>,
    pub store: Arc<dyn Store>,
    pub announcer: Box<dyn Announcer>,
    pub installation: Box<dyn Installation>,
}

impl PluginGrants {
    pub fn memory(&self) -> u64 {
        self.config.memory_limit(&self.limits)
    }

    /// How long `request` may run, and what to report when that time is over.
    pub fn time_limit(&self, request: &Request) -> (Duration, fn(Duration) -> Exceeded) {
        if request.in_task {
            (self.limits.task_timeout, Exceeded::TaskTime)
        } else {
            (self.config.time_limit(&self.limits), Exceeded::Time)
        }
    }
}

/// Passes on one plugin's news that outlasts the request. The plugin may call it without pause.
pub trait Announcer: Send + Sync {
    fn resource_updated(&self, caller: &Caller, uri: &str);
    fn list_changed(&self, kind: ListKind);
    /// The running plugin offers this now, which describing its file again would not show.
    fn relisted(&self, listing: Listing);
    /// It did this while it was listed again, outside any call.
    fn record_listing(&self, call_log: &CallLog);
}

/// A plugin's hold on its name. It outlasts updates.
pub trait Installation: Send + Sync {
    /// Whether the plugin was removed, or another has taken its place.
    fn has_ended(&self) -> bool;
}

/// What a plugin sees while it describes itself. It lacks secrets, as listings are cached.
pub fn listing_variables(config: &PluginConfig, home: &Home) -> Vec<(String, String)> {
    config
        .env
        .iter()
        .filter(|(_, template)| template.secrets().next().is_none())
        .filter_map(|(name, template)| Some((name.clone(), template.resolve(home).ok()?)))
        .chain(
            config
                .placeholders()
                .map(|it| (it.variable.clone(), it.text())),
        )
        .collect()
}
