//! The edits that go with installing one version of a plugin in place of another.

use std::collections::BTreeSet;

use cubby_model::PluginName;

use super::{ConfigEdit, Result};
use crate::Pin;

impl ConfigEdit<'_> {
    pub fn pin(&mut self, plugin: &PluginName, pin: &Pin) -> Result<()> {
        let old = &self.config.plugin(plugin).pin;
        if old.digest != pin.digest {
            let digest = pin.digest.as_ref().map(ToString::to_string);
            self.set_or_unset(plugin, "digest", digest.as_deref())?;
        }
        if old.keys != pin.keys {
            let keys = pin.keys.iter().map(ToString::to_string).collect();
            self.unset(plugin, "keys")?;
            self.extend_list(plugin, "keys", &keys)?;
        }
        if old.signature != pin.signature {
            self.set_or_unset(plugin, "signature", pin.signature.as_deref())?;
        }
        Ok(())
    }

    /// Adds `items` to a list of text, which is made if need be.
    pub fn extend_list(
        &mut self,
        plugin: &PluginName,
        key: &str,
        items: &BTreeSet<String>,
    ) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        self.change(plugin, |document, table| {
            document.extend(table, key, items.iter().map(String::as_str));
        })
    }

    /// Takes `items` out of a list of text that has them.
    pub fn trim_list(
        &mut self,
        plugin: &PluginName,
        key: &str,
        items: &BTreeSet<String>,
    ) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        self.change(plugin, |document, table| {
            let is_listed = |text: &str| items.contains(text);
            document.remove_items(table, key, |_, text| text.is_some_and(is_listed));
        })
    }

    fn set_or_unset(&mut self, plugin: &PluginName, key: &str, text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => self.set(plugin, key, text),
            None => self.unset(plugin, key),
        }
    }
}
