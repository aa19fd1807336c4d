//! A client's JSON file, changed with its comments and layout kept.

use anyhow::{Context, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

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

pub struct JsonSettings {
    root: CstRootNode,
    top: CstObject,
}

impl JsonSettings {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let root = CstRootNode::parse(text, &JSON_WITH_COMMENTS)?;
        let top = root
            .object_value_or_create()
            .context("it is not a JSON object")?;
        Ok(Self { root, top })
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

    /// Adds a key to the object at `path`, ahead of the key `before`, or else at the end.
    pub fn insert(&self, path: &[&str], before: Option<&str>, key: &str, value: &Value) {
        let Some(object) = self.object(path) else {
            return;
        };
        match before.and_then(|before| property(&object, before)) {
            Some(next) => object.insert(next.property_index(), key, input(value)),
            None => object.append(key, input(value)),
        };
    }

    /// Objects gain the keys of `new`, and lists the items that they lack.
    pub fn merge(&self, new: &Value) -> anyhow::Result<()> {
        merge(&self.top, new)
    }

    /// Takes the items that `is_unwanted` picks out of the list `key`, in the object at `path`.
    pub fn remove_items(&self, path: &[&str], key: &str, is_unwanted: impl Fn(&Value) -> bool) {
        let list = self
            .object(path)
            .and_then(|it| property(&it, key)?.array_value());
        for item in list.iter().flat_map(|list| list.elements()) {
            if item.to_serde_value().is_some_and(|it| is_unwanted(&it)) {
                item.remove();
            }
        }
    }

    /// Takes `key` out of the object at `path`, however often it is there.
    pub fn remove(&self, path: &[&str], key: &str) {
        while let Some(old) = self.object(path).and_then(|it| property(&it, key)) {
            old.remove();
        }
    }

    pub fn text(&self) -> String {
        self.root.to_string()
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
                let present = old.elements().into_iter();
                let present = Vec::from_iter(present.filter_map(|item| item.to_serde_value()));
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
