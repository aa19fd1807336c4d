//! Changing `cubby.toml` for a person who also writes it by hand.

mod document;
mod grants;
mod list;
mod setting;
#[cfg(test)]
mod tests;
mod version;

use std::fs::File;

use cubby_model::PluginName;
use cubby_platform::disk;

pub use self::document::Document;
pub(super) use self::document::plain;
pub use self::setting::{InvalidKeyPath, KeyPath};
use super::{Config, ConfigError, Home, load};

/// Changes that are saved together. Other processes wait to begin theirs until this one ends.
pub struct ConfigEdit<'a> {
    home: &'a Home,
    saved: String,
    document: Document,
    config: Config,
    _lock: File,
}

type Result<T> = std::result::Result<T, ConfigError>;

impl<'a> ConfigEdit<'a> {
    pub fn begin(home: &'a Home) -> Result<Self> {
        let file = home.config_lock();
        let _lock = disk::lock(&file).map_err(|cause| ConfigError::Write { file, cause })?;
        let saved = load::read(home)?;
        Ok(Self {
            home,
            config: Config::parse(&saved, home)?,
            document: Document::new(&saved),
            saved,
            _lock,
        })
    }

    /// The settings, with the changes so far.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Sets a key of the plugin's table to text.
    pub fn set(&mut self, plugin: &PluginName, key: &str, text: &str) -> Result<()> {
        let text = self.portable(key, text);
        self.change(plugin, |document, table| document.set(table, key, text))
    }

    /// Sets a key of the plugin's table to a list. An empty one removes the key.
    pub fn set_header(&mut self, plugin: &PluginName, name: &str, value: &str) -> Result<()> {
        self.change(plugin, |document, table| {
            document.set(&[table, &["headers"]].concat(), name, value);
        })
    }

    pub fn set_list(&mut self, plugin: &PluginName, key: &str, items: &[String]) -> Result<()> {
        let items = Vec::from_iter(items.iter().map(|item| self.portable(key, item)));
        self.change(plugin, |document, table| match items[..] {
            [] => document.remove(table, key),
            _ => document.set(table, key, toml_edit::Array::from_iter(items)),
        })
    }

    pub fn unset(&mut self, plugin: &PluginName, key: &str) -> Result<()> {
        self.change(plugin, |document, table| document.remove(table, key))
    }

    /// Removes the plugin's table.
    pub fn forget(&mut self, plugin: &PluginName) -> Result<()> {
        if let Some(key) = self.key_of(plugin) {
            self.document.remove(&["plugins"], &key);
        }
        self.reload()
    }

    /// Writes the changes so far, if there are any.
    pub fn save(&mut self) -> Result<()> {
        let text = self.document.text();
        if text == self.saved {
            return Ok(());
        }
        if let Some(project) = &self.home.project {
            project.replace(&self.saved, &text)?;
        } else {
            let file = self.home.config_file.clone();
            disk::follow_links(&file)
                .and_then(|target| disk::write_atomically(&target, text.as_bytes()))
                .map_err(|cause| ConfigError::Write { file, cause })?;
        }
        self.saved = text;
        Ok(())
    }

    fn portable(&self, key: &str, text: &str) -> String {
        match &self.home.project {
            Some(project) => project.portable_text(key, text),
            None => text.to_owned(),
        }
    }

    /// Gives `change` the path of the plugin's table, which is made if need be.
    fn change(
        &mut self,
        plugin: &PluginName,
        change: impl FnOnce(&mut Document, &[&str]),
    ) -> Result<()> {
        let before = self.document.clone();
        let key = self.key_of(plugin).unwrap_or_else(|| {
            self.document.add_table("plugins", plugin.as_str());
            plugin.to_string()
        });
        change(&mut self.document, &["plugins", &key]);
        self.reload().inspect_err(|_| self.document = before)
    }

    /// The plugin's name as the file spells it.
    fn key_of(&self, plugin: &PluginName) -> Option<String> {
        let mut keys = self.document.keys("plugins").into_iter();
        keys.find(|key| key.parse().is_ok_and(|name: PluginName| name == *plugin))
    }

    fn reload(&mut self) -> Result<()> {
        let config = load::config(self.document.plain(), self.home);
        self.config = config.map_err(|fault| ConfigError::BadEdit {
            file: self.home.config_file.clone(),
            message: fault.message,
        })?;
        Ok(())
    }
}
