//! From the file to a [`Config`].

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use cubby_model::PluginName;
use cubby_model::de::OnlyMap;
use cubby_platform::disk;
use serde::Deserialize;
use toml::Spanned;

use super::error::ParseError;
use super::http_table::HttpTable;
use super::plugin_table::PluginTable;
use super::{
    AccountsConfig, ApprovalsConfig, AuditConfig, Config, ConfigError, Home, Limits, OauthConfig,
    PluginConfig, StoreConfig,
};

/// `docs/configuration.md` describes each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    store: OnlyMap<StoreConfig>,
    limits: OnlyMap<Limits>,
    http: OnlyMap<HttpTable>,
    oauth: Option<OnlyMap<OauthConfig>>,
    approvals: OnlyMap<ApprovalsConfig>,
    audit: OnlyMap<AuditConfig>,
    accounts: OnlyMap<AccountsConfig>,
    plugins: BTreeMap<Spanned<String>, OnlyMap<PluginTable>>,
}

impl Config {
    /// A missing file reads as an empty one.
    pub fn load(home: &Home) -> Result<Self, ConfigError> {
        Self::parse(&read(home)?, home)
    }

    /// Reads `text` as if it were the file of `home`.
    pub fn parse(text: &str, home: &Home) -> Result<Self, ConfigError> {
        // A string of several lines has one value, whichever line ends the file is saved with.
        let text = &text.replace("\r\n", "\n");
        config(text, home.config_folder()).map_err(|fault| fault.locate(&home.config_file, text))
    }

    /// The table of `name`, or the default one, which grants nothing.
    pub fn plugin(&self, name: &PluginName) -> Arc<PluginConfig> {
        static DEFAULT: LazyLock<Arc<PluginConfig>> = LazyLock::new(Arc::default);
        self.plugins.get(name).unwrap_or(&DEFAULT).clone()
    }
}

/// Relative paths start from `folder`.
pub(super) fn config(text: &str, folder: &Path) -> Result<Config, ParseError> {
    let file: File = toml::from_str(text)?;
    let mut tables = Vec::from_iter(file.plugins);
    tables.sort_by_key(|(key, _)| key.span().start);
    let mut plugins = BTreeMap::new();
    for (key, OnlyMap(table)) in tables {
        let name = key.get_ref().parse::<PluginName>();
        let name = name.map_err(|why| ParseError::at(&key, why))?;
        if plugins.contains_key(&name) {
            let why = format!("this is a second table for the plugin `{name}`: merge the two");
            return Err(ParseError::at(&key, why));
        }
        plugins.insert(name, Arc::new(table.into_config(folder)));
    }
    Ok(Config {
        store: file.store.0,
        accounts: file.accounts.0,
        limits: file.limits.0,
        http: file.http.0.into_config(folder)?,
        oauth: file.oauth.map(|table| Arc::new(table.0)),
        approvals: file.approvals.0,
        audit: file.audit.0,
        plugins,
    })
}

pub(super) fn read(home: &Home) -> Result<String, ConfigError> {
    match disk::read_if_present(&home.config_file) {
        Ok(text) => Ok(text.unwrap_or_default()),
        Err(cause) => Err(ConfigError::Read {
            file: home.config_file.clone(),
            cause,
        }),
    }
}
