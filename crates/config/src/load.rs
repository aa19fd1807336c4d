//! From the file to a [`Config`].

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use cubby_model::PluginName;
use cubby_model::de::OnlyMap;
use cubby_platform::disk;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::error::ParseError;
use super::http_table::HttpTable;
use super::plugin_table::PluginTable;
use super::project::{self, Project};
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
    plugins: Tables,
}

/// `docs/projects.md` describes it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectFile {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    plugins: Tables,
}

/// Read first, since a later format may have keys that this one lacks.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<toml::Value>>,
}

type Tables = BTreeMap<Spanned<String>, OnlyMap<PluginTable>>;

impl Config {
    /// A missing file reads as an empty one. A project's has to be accepted.
    pub fn load(home: &Home) -> Result<Self, ConfigError> {
        Self::parse(&read(home)?, home)
    }

    /// Reads `text` as if it were the file of `home`.
    pub fn parse(text: &str, home: &Home) -> Result<Self, ConfigError> {
        // A string of several lines has one value, whichever line ends the file is saved with.
        let text = &text.replace("\r\n", "\n");
        config(text, home).map_err(|fault| fault.locate(&home.config_file, text))
    }

    /// The table of `name`, or the default one, which grants nothing.
    pub fn plugin(&self, name: &PluginName) -> Arc<PluginConfig> {
        static DEFAULT: LazyLock<Arc<PluginConfig>> = LazyLock::new(Arc::default);
        self.plugins.get(name).unwrap_or(&DEFAULT).clone()
    }
}

pub(super) fn config(text: &str, home: &Home) -> Result<Config, ParseError> {
    if let Some(project) = &home.project {
        return project_config(text, project);
    }
    let (file, folder): (File, _) = (toml::from_str(text)?, home.config_folder());
    let plugins = plugins(file.plugins, |_, table| Ok(table.into_config(folder)))?;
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

fn project_config(text: &str, project: &Project) -> Result<Config, ParseError> {
    let Versioned { version } = toml::from_str(text)?;
    let known = project::VERSION;
    if let Some(version) = version.filter(|it| it.get_ref().as_integer() != Some(known.into())) {
        let why = format!("this cubby reads only `version = {known}`; a later one may read this");
        return Err(ParseError::at(&version, why));
    }
    let file: ProjectFile = toml::from_str(text)?;
    let plugins = plugins(file.plugins, |key, table| {
        let as_written = table.into_config(Path::new(""));
        project::confine(as_written, project).map_err(|why| ParseError::at(key, why))
    })?;
    Ok(Config {
        plugins,
        ..Config::default()
    })
}

fn plugins(
    tables: Tables,
    check: impl Fn(&Spanned<String>, PluginTable) -> Result<PluginConfig, ParseError>,
) -> Result<BTreeMap<PluginName, Arc<PluginConfig>>, ParseError> {
    let mut tables = Vec::from_iter(tables);
    tables.sort_by_key(|(key, _)| key.span().start);
    let mut plugins = BTreeMap::new();
    for (key, OnlyMap(table)) in tables {
        let name = key.get_ref().parse::<PluginName>();
        let name = name.map_err(|why| ParseError::at(&key, why))?;
        if plugins.contains_key(&name) {
            let why = format!("this is a second table for the plugin `{name}`: merge the two");
            return Err(ParseError::at(&key, why));
        }
        plugins.insert(name, Arc::new(check(&key, table)?));
    }
    Ok(plugins)
}

pub(super) fn read(home: &Home) -> Result<String, ConfigError> {
    if let Some(project) = &home.project {
        return project.read_accepted();
    }
    match disk::read_if_present(&home.config_file) {
        Ok(text) => Ok(text.unwrap_or_default()),
        Err(cause) => Err(ConfigError::Read {
            file: home.config_file.clone(),
            cause,
        }),
    }
}
