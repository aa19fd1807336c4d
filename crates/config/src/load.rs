//! From the file to a [`Config`].

use std::sync::{Arc, LazyLock};

use cubby_model::PluginName;
use cubby_platform::disk;

use super::{Config, ConfigError, Home, PluginConfig, parse};

impl Config {
    /// A missing file reads as an empty one.
    pub fn load(home: &Home) -> Result<Self, ConfigError> {
        Self::parse(&read(home)?, home)
    }

    /// Reads `text` as if it were the file of `home`.
    pub fn parse(text: &str, home: &Home) -> Result<Self, ConfigError> {
        // A string of several lines has one value, whichever line ends the file is saved with.
        let text = &text.replace("\r\n", "\n");
        parse::config(text, home.config_folder())
            .map_err(|fault| fault.locate(&home.config_file, text))
    }

    /// The table of `name`, or the default one, which grants nothing.
    pub fn plugin(&self, name: &PluginName) -> Arc<PluginConfig> {
        static DEFAULT: LazyLock<Arc<PluginConfig>> = LazyLock::new(Arc::default);
        self.plugins.get(name).unwrap_or(&DEFAULT).clone()
    }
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
