//! `data/import.json`: what `--undo` has to put back and take away.
//!
//! Each step is recorded before it is taken, and forgotten after it is undone. An entry may have
//! keys anywhere, even in a comment, so its text is a secret and the record has only that one's name.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use cubby_config::{Home, SecretName, Secrets};
use cubby_model::{Digest, PluginName};
use cubby_platform::disk;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::Location;
use crate::cli::failure::Hint;
use crate::cli::project;
use crate::cli::setup::Settings;
use crate::cli::setup::settings::Cutting;

const VERSION: u32 = 1;

pub struct Record {
    home: Home,
    pub contents: Contents,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    version: u32,
    /// In the order in which they left their files.
    pub entries: Vec<MovedEntry>,
    pub plugins: Vec<MadePlugin>,
    pub connections: Vec<MadeConnection>,
}

/// A plugin of the person's, or of one project.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PluginId {
    pub name: PluginName,
    pub project: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct MovedEntry {
    pub location: Location,
    pub plugin: PluginId,
    #[serde(deserialize_with = "cubby_config::parsed")]
    pub secret: SecretName,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MadePlugin {
    pub id: PluginId,
    /// As the import left it, to tell whether a person has changed it since.
    pub table: Option<Value>,
    pub memory_file: Option<PathBuf>,
    /// That of the memory file when the plugin last had all of it.
    pub memory_digest: Option<Digest>,
}

/// An entry for cubby itself, in a file that had none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct MadeConnection {
    pub location: Location,
    pub entry: Value,
}

impl Record {
    pub fn load(home: &Home) -> anyhow::Result<Self> {
        let file = file(home);
        let contents = match disk::read_if_present(&file)? {
            Some(text) => serde_json::from_str(&text)
                .ok()
                .filter(|it: &Contents| it.version == VERSION),
            None => Some(Contents {
                version: VERSION,
                ..Contents::default()
            }),
        };
        let contents = contents
            .ok_or_else(|| {
                anyhow!(
                    "{} is damaged, or from a later version of cubby",
                    file.display()
                )
            })
            .hint("upgrade cubby, or move the file away and give up `cubby import --undo`")?;
        let home = home.clone();
        Ok(Self { home, contents })
    }

    /// The person's own.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Makes a change, and saves it.
    pub fn update(&mut self, change: impl FnOnce(&mut Contents)) -> anyhow::Result<()> {
        change(&mut self.contents);
        let file = file(&self.home);
        let written = disk::write_private(&file, &serde_json::to_vec_pretty(&self.contents)?);
        written.with_context(|| format!("can't write {}", file.display()))
    }

    pub fn plugin(&self, id: &PluginId) -> Option<&MadePlugin> {
        self.contents.plugins.iter().find(|it| it.id == *id)
    }

    /// Changes what is recorded of a plugin, if anything is.
    pub fn update_plugin(
        &mut self,
        id: &PluginId,
        change: impl FnOnce(&mut MadePlugin),
    ) -> anyhow::Result<()> {
        self.update(|contents| {
            if let Some(plugin) = contents.plugins.iter_mut().find(|it| it.id == *id) {
                change(plugin);
            }
        })
    }

    pub fn cutting(&self, entry: &MovedEntry) -> anyhow::Result<Cutting> {
        let secret = &entry.secret;
        let text = Secrets::of(&self.home).get(secret)?;
        let cutting = text.and_then(|text| serde_json::from_str(&text).ok());
        cutting
            .with_context(|| format!("the secret {secret}, which held it, was removed or changed"))
    }

    /// Once the entry is in its file again.
    pub fn forget(&mut self, entry: &MovedEntry) -> anyhow::Result<()> {
        self.update(|contents| contents.entries.retain(|it| it != entry))?;
        Secrets::of(&self.home).remove(&entry.secret)?;
        Ok(())
    }
}

impl PluginId {
    pub fn home(&self, owner: &Home) -> anyhow::Result<Home> {
        match &self.project {
            Some(folder) => project::home_at(folder, owner),
            None => Ok(owner.clone()),
        }
    }

    /// Its table as it is written, but for whether it is turned on.
    pub fn table(&self, home: &Home) -> anyhow::Result<Option<Value>> {
        let mut table = Settings::read(&home.config_file)?.get(&["plugins", self.name.as_str()]);
        if let Some(Value::Object(keys)) = &mut table {
            keys.remove("enabled");
        }
        Ok(table)
    }
}

/// The secrets that hold entries.
pub fn held_secrets(home: &Home) -> anyhow::Result<Vec<SecretName>> {
    let entries = Record::load(home)?.contents.entries;
    Ok(entries.into_iter().map(|entry| entry.secret).collect())
}

fn file(home: &Home) -> PathBuf {
    home.data.join("import.json")
}
