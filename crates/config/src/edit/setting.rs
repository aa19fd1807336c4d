//! Setting any key of a plugin's table to words from a command line. The reader of the file is the
//! one judge of what a key takes, so a new key needs nothing here.

use std::fmt;
use std::str::FromStr;

use cubby_model::PluginName;
use itertools::Itertools;
use toml_edit::{Array, Item, Key, Value};

use super::{ConfigEdit, Document, Result};

/// A key within a plugin's table, such as `timeout` or `tools.search.rate`. It is never empty.
#[derive(Clone, Debug)]
pub struct KeyPath(Vec<Key>);

#[derive(Debug, thiserror::Error)]
#[error("a key is written as in cubby.toml, such as `timeout` or `tools.search.rate`")]
pub struct InvalidKeyPath;

impl ConfigEdit<'_> {
    pub fn set_enabled(&mut self, plugin: &PluginName, is_enabled: bool) -> Result<()> {
        match (self.config.plugin(plugin).is_disabled, is_enabled) {
            (true, true) => self.unset(plugin, "enabled"),
            (false, false) => self.change(plugin, |document, table| {
                document.set(table, "enabled", false);
            }),
            _ => Ok(()),
        }
    }

    /// For a list, each word is an item. Otherwise a word is read as TOML if the key takes that,
    /// and else as text: `8080` is a number for `calls`, and text for `env.PORT`.
    pub fn set_key(&mut self, plugin: &PluginName, key: &KeyPath, words: &[String]) -> Result<()> {
        let readings = match words {
            [word] if !self.takes_list(plugin, key) => {
                Vec::from_iter(toml(word).into_iter().chain([word.into()]))
            }
            _ => vec![Array::from_iter(items(words)).into()],
        };
        let mut first_error = None;
        for value in readings {
            match self.set_value(plugin, key, value) {
                Ok(()) => return Ok(()),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Adds to a list the items that it lacks. A server's arguments may repeat.
    pub fn add_items(&mut self, plugin: &PluginName, key: &KeyPath, new: &[String]) -> Result<()> {
        let old = self.item(plugin, key);
        let mut list = match old.and_then(|old| old.into_value().ok()) {
            Some(Value::Array(list)) => list,
            // `approve = "writes"` is short for a list.
            only => Array::from_iter(only.map(bare)),
        };
        let may_repeat = key.0 == ["args"];
        for item in items(new) {
            let is_there = item.is_str() && list.iter().any(|old| old.as_str() == item.as_str());
            if may_repeat || !is_there {
                super::list::push(&mut list, item);
            }
        }
        self.set_value(plugin, key, list.into())
    }

    /// Gives whether the key was set.
    pub fn unset_key(&mut self, plugin: &PluginName, key: &KeyPath) -> Result<bool> {
        let is_set = self.item(plugin, key).is_some();
        if is_set {
            self.change(plugin, |document, table| {
                let (parent, last) = key.below(table);
                document.remove(&parent, last);
            })?;
        }
        Ok(is_set)
    }

    fn item(&self, plugin: &PluginName, key: &KeyPath) -> Option<Item> {
        let name = self.key_of(plugin)?;
        let (parent, last) = key.below(&["plugins", &name]);
        self.document.get(&[&parent[..], &[last]].concat())
    }

    fn takes_list(&mut self, plugin: &PluginName, key: &KeyPath) -> bool {
        let before = (self.document.clone(), self.config.clone());
        let takes_it = self.set_value(plugin, key, Array::new().into()).is_ok();
        (self.document, self.config) = before;
        takes_it
    }

    fn set_value(&mut self, plugin: &PluginName, key: &KeyPath, value: Value) -> Result<()> {
        self.change(plugin, |document, table| {
            let (parent, last) = key.below(table);
            make_room(document, &parent, last);
            document.set(&parent, last, value);
        })
    }
}

/// Removes a value that stands where a table has to be, and tables that stand where the value has to.
fn make_room(document: &mut Document, parent: &[&str], key: &str) {
    for (depth, step) in parent.iter().enumerate() {
        if (document.get(&parent[..=depth])).is_some_and(|item| !item.is_table_like()) {
            return document.remove(&parent[..depth], step);
        }
    }
    if (document.get(&[parent, &[key]].concat())).is_some_and(|item| !item.is_value()) {
        document.remove(parent, key);
    }
}

fn toml(word: &str) -> Option<Value> {
    word.parse().ok()
}

/// A list holds text or tables, and may be given whole.
fn items(words: &[String]) -> Vec<Value> {
    if let [word] = words
        && let Some(Value::Array(list)) = toml(word)
        && list.iter().all(|it| it.is_str() || it.is_inline_table())
    {
        return list.into_iter().map(bare).collect();
    }
    let item = |word: &String| {
        toml(word)
            .filter(Value::is_inline_table)
            .map_or(word.into(), bare)
    };
    words.iter().map(item).collect()
}

/// Spaced as the list that it goes into has it.
fn bare(mut value: Value) -> Value {
    value.decor_mut().clear();
    value
}

impl KeyPath {
    /// The path of the table that has the key, and the key's last part.
    fn below<'a>(&'a self, table: &[&'a str]) -> (Vec<&'a str>, &'a str) {
        let mut path = table.to_vec();
        path.extend(self.0.iter().map(Key::get));
        let last = path.pop().expect("a key has at least one part");
        (path, last)
    }
}

impl FromStr for KeyPath {
    type Err = InvalidKeyPath;

    fn from_str(text: &str) -> std::result::Result<Self, InvalidKeyPath> {
        Key::parse(text).map(Self).or(Err(InvalidKeyPath))
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().map(Key::display_repr).format(".").fmt(f)
    }
}
