//! Each caller's own account at another service: connecting it, keeping its tokens, and renewing them.

mod account;
mod error;
mod key;
mod oauth;
mod storage;

use std::sync::Arc;
use std::time::Duration;

use cubby_config::{AccountRule, Config, Home, Template};
use cubby_model::PluginName;
use cubby_store::Store;
use cubby_support::cipher::Key;

pub use self::account::{Account, Disconnected, Status};
pub use self::error::{Error, Result};
pub use self::oauth::{Client, Flow, Tokens};

/// Where an HTTP server's callers connect their accounts.
pub const PAGE: &str = "/accounts";

/// How long a person has to do their part in the browser.
pub const FLOW_LIFETIME: Duration = Duration::from_mins(15);

/// Each plugin has its own, so that one service can't have another's codes sent to it.
pub fn callback_path(plugin: &PluginName) -> String {
    format!("{PAGE}/callback/{plugin}")
}

/// The accounts of all callers of one plugin. Making it touches nothing.
pub struct Accounts {
    pub plugin: PluginName,
    pub rule: AccountRule,
    settings: Settings,
    home: Home,
    store: Arc<dyn Store>,
}

/// What accounts depend on outside their plugin's table.
#[derive(PartialEq)]
pub struct Settings {
    key: Option<Template>,
    has_replicas: bool,
    public_url: Option<String>,
}

impl Settings {
    pub fn of(config: &Config) -> Self {
        Self {
            key: config.accounts.key.clone(),
            has_replicas: config.store.url.is_some(),
            public_url: config.http.url.clone(),
        }
    }

    pub fn key(&self, home: &Home) -> Result<Key> {
        if self.has_replicas && self.key.is_none() {
            return Err(Error::NoSharedKey);
        }
        key::load(self.key.as_ref(), home)
    }
}

impl Accounts {
    /// None if the plugin's table has no `account`.
    pub fn of(
        plugin: &PluginName,
        config: &Config,
        home: &Home,
        store: &Arc<dyn Store>,
    ) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            rule: AccountRule::clone(config.plugins.get(plugin)?.account.as_ref()?),
            plugin: plugin.clone(),
            settings: Settings::of(config),
            home: home.clone(),
            store: store.clone(),
        }))
    }

    pub fn all(config: &Config, home: &Home, store: &Arc<dyn Store>) -> Vec<Arc<Self>> {
        let of = |plugin| Self::of(plugin, config, home, store);
        config.plugins.keys().filter_map(of).collect()
    }

    pub fn is_current(&self, config: &Config) -> bool {
        self.settings == Settings::of(config)
    }

    /// `caller` is a `Caller` as text.
    pub fn account(self: &Arc<Self>, caller: &impl ToString) -> Account {
        let (all, caller) = (self.clone(), caller.to_string().into());
        Account { all, caller }
    }

    /// Fails already if the tokens could not be kept, before a person signs in for nothing.
    fn client(&self) -> Result<Client> {
        self.key()?;
        Client::new(&self.rule.service, &self.rule.client, &self.home)
    }

    fn key(&self) -> Result<Key> {
        self.settings.key(&self.home)
    }
}
