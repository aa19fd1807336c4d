//! A client's JSON file, changed with its comments and layout kept.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::disk;

/// What editors accept. A file that is broken for its client is for a person to mend.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Settings {
    file: PathBuf,
    saved: String,
    root: CstRootNode,
    top: CstObject,
}

impl Settings {
    pub fn read(file: &Path) -> anyhow::Result<Self> {
        let read = || {
            let saved = disk::read_if_present(file)?.unwrap_or_default();
            let root = CstRootNode::parse(&saved, &JSON_WITH_COMMENTS)?;
            let top = root
                .object_value_or_create()
                .context("it is not a JSON object")?;
            let file = file.to_owned();
            anyhow::Ok(Self {
                file,
                saved,
                root,
                top,
            })
        };
        read().with_context(|| format!("can't read {}", file.display()))
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        self.object(path)?.to_serde_value()
    }

    /// Sets a key of the object at `path`, if that is there.
    pub fn set(&self, path: &[&str], key: &str, value: &Value) {
        if let Some(object) = self.object(path) {
            set(&object, key, value);
        }
    }

    /// Objects gain the keys of `new`, and lists the items that they lack.
    pub fn merge(&self, new: &Value) -> anyhow::Result<()> {
        merge(&self.top, new)
    }

    /// Whether there was anything to save.
    pub fn save(self) -> anyhow::Result<bool> {
        let text = self.root.to_string();
        if text == self.saved {
            return Ok(false);
        }
        disk::follow_links(&self.file)
            .and_then(|target| disk::write_atomically(&target, text.as_bytes()))
            .with_context(|| format!("can't write {}", self.file.display()))?;
        Ok(true)
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        let mut keys = path.iter();
        keys.try_fold(self.top.clone(), |object, key| {
            property(&object, key)?.object_value()
        })
    }
}

fn merge(object: &CstObject, new: &Value) -> anyhow::Result<()> {
    for (key, new) in new.as_object().into_iter().flatten() {
        let old = property(object, key).and_then(|old| old.value());
        let Some(old) = old.filter(|old| old.as_null_keyword().is_none()) else {
            set(object, key, new);
            continue;
        };
        match (old.as_object(), old.as_array(), new) {
            (Some(old), _, Value::Object(_)) => merge(&old, new)?,
            (_, Some(old), Value::Array(items)) => {
                let present: Vec<_> = old
                    .elements()
                    .iter()
                    .filter_map(|item| item.to_serde_value())
                    .collect();
                for item in items.iter().filter(|item| !present.contains(item)) {
                    old.append(input(item));
                }
            }
            (None, None, Value::String(_) | Value::Bool(_)) => set(object, key, new),
            _ => bail!("its `{key}` is not the kind of value that belongs there"),
        }
    }
    Ok(())
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match property(object, key) {
        Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
        Some(old) => old.set_value(input(value)),
        None => _ = object.append(key, input(value)),
    }
}

/// Of two properties with one name, a client reads the last.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(key))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(fields.collect())
        }
    }
}
