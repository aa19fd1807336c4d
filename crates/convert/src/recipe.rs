//! A file in `recipes/`: the hosts, keys, settings and folders that a well-known server needs.

use std::collections::BTreeMap;

use anyhow::ensure;
use cubby_config::{ClientAccess, KeyField, NetRule, Origin, Template, parsed};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Package;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// That of its file.
    #[serde(skip)]
    pub name: String,
    #[serde(deserialize_with = "parsed")]
    pub source: Package,
    pub description: String,
    pub bin: Option<String>,
    /// They come before the person's own.
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub net: Vec<NetRule>,
    #[serde(default)]
    pub client: Vec<ClientAccess>,
    #[serde(default)]
    pub env: BTreeMap<String, Template>,
    #[serde(default)]
    pub keys: Vec<Key>,
    #[serde(default)]
    pub settings: Vec<Setting>,
    #[serde(default)]
    pub folders: Vec<Folder>,
}

/// A secret that the server reads from a variable. It has one of `net`, `net_from` and `visible`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub variable: String,
    #[serde(default, deserialize_with = "some_parsed")]
    pub net: Option<Origin>,
    /// The setting that holds the URL of a self-hosted service.
    pub net_from: Option<String>,
    /// Why the server has to see the value itself.
    pub visible: Option<String>,
    #[serde(default)]
    pub prefix: String,
    #[serde(default, deserialize_with = "all_parsed")]
    pub fields: Vec<KeyField>,
    /// Where to get one.
    pub help: Option<String>,
    #[serde(default)]
    pub optional: bool,
}

/// A variable whose value the person gives.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub variable: String,
    pub why: String,
    /// The server connects to it.
    #[serde(default)]
    pub is_url: bool,
    #[serde(default)]
    pub optional: bool,
}

/// A path that the person gives. It has one of `argument` and `variable`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub access: FolderAccess,
    pub why: String,
    /// The flag that it follows, which is empty if it stands alone.
    pub argument: Option<String>,
    pub variable: Option<String>,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FolderAccess {
    Read,
    Write,
}

impl Recipe {
    pub fn parse(name: &str, text: &str) -> anyhow::Result<Self> {
        let recipe: Self = toml::from_str(text)?;
        for key in &recipe.keys {
            recipe.check(key)?;
        }
        for folder in &recipe.folders {
            ensure!(
                folder.argument.is_some() != folder.variable.is_some(),
                "a folder needs one of `argument` and `variable`"
            );
        }
        let name = name.to_owned();
        Ok(Self { name, ..recipe })
    }

    fn check(&self, key: &Key) -> anyhow::Result<()> {
        let (variable, from) = (&key.variable, key.net_from.as_ref());
        let places = [key.net.is_some(), from.is_some(), key.visible.is_some()];
        ensure!(
            places.into_iter().filter(|it| *it).count() == 1,
            "{variable} needs one of `net`, `net_from` and `visible`"
        );
        let is_url = |name: &String| {
            let mut settings = self.settings.iter();
            settings.any(|setting| setting.is_url && setting.variable == *name)
        };
        ensure!(
            from.is_none_or(is_url),
            "the `net_from` of {variable} has to name a setting with `is_url`"
        );
        Ok(())
    }
}

fn all_parsed<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<KeyField>, D::Error> {
    let texts = Vec::<String>::deserialize(input)?;
    let fields = texts.iter().map(|text| text.parse().map_err(Error::custom));
    fields.collect()
}

fn some_parsed<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Origin>, D::Error> {
    parsed(input).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_that_leaves_open_where_something_goes_is_refused() {
        for (rest, complaint) in [
            ("keys = [{variable = 'K'}]", "needs one of"),
            (
                "keys = [{variable = 'K', net = 'a.test', visible = 'x'}]",
                "needs one of",
            ),
            ("keys = [{variable = 'K', net_from = 'URL'}]", "`is_url`"),
            ("folders = [{access = 'read', why = 'x'}]", "needs one of"),
            ("hosts = []", "unknown field"),
        ] {
            let text = format!("source = 'npm:a'\ndescription = 'x'\n{rest}");
            let error = Recipe::parse("a", &text).err().unwrap();
            assert!(error.to_string().contains(complaint), "{rest}: {error}");
        }
    }
}
