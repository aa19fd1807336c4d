//! A client's TOML file, changed with its comments and layout kept.

use std::mem::discriminant;

use anyhow::{Context, bail};
use cubby_config::TomlDocument;
use serde_json::Value;

pub struct TomlSettings(TomlDocument);

impl TomlSettings {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let document = TomlDocument::new(text);
        document.plain().parse::<toml::Table>()?;
        Ok(Self(document))
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        let whole: Value = toml::from_str(self.0.plain()).ok()?;
        let found = path.iter().try_fold(&whole, |table, key| table.get(key));
        found.cloned()
    }

    /// Tables gain the keys of `new`, and other values are replaced.
    pub fn merge(&mut self, path: &[&str], new: &Value) -> anyhow::Result<()> {
        for (key, new) in new.as_object().into_iter().flatten() {
            let inner = [path, &[key]].concat();
            let old = self.get(&inner);
            if old
                .as_ref()
                .is_some_and(|old| discriminant(old) != discriminant(new))
            {
                bail!("its `{key}` is not the kind of value that belongs there");
            }
            match (new, &inner[..]) {
                _ if old.as_ref() == Some(new) => {}
                (Value::Object(_), names) => {
                    if let (None, [parent, name]) = (old, names) {
                        self.0.add_table(parent, name);
                    }
                    self.merge(names, new)?;
                }
                (Value::String(text), _) => self.0.set(path, key, text),
                _ => {
                    let texts: Vec<String> = serde_json::from_value(new.clone())
                        .context("only texts and lists of them are written")?;
                    self.0.set(path, key, toml_edit::Array::from_iter(texts));
                }
            }
        }
        Ok(())
    }

    /// Adds a table with any kinds of values, whole.
    pub fn insert(&mut self, path: &[&str], key: &str, new: &Value) -> anyhow::Result<()> {
        let inline: toml_edit::Value = toml::Value::try_from(new)?.to_string().parse()?;
        let table = inline.as_inline_table().context("it is not a table")?;
        self.0.set_table(path, key, table.clone().into_table());
        Ok(())
    }

    pub fn remove(&mut self, path: &[&str], key: &str) {
        self.0.remove(path, key);
    }

    pub fn text(&self) -> String {
        self.0.text()
    }
}
