//! A file of a client's settings.

mod cutting;
mod json;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::Context;
use cubby_platform::disk;
use serde_json::Value;

pub use self::cutting::Cutting;
pub use self::json::JsonSettings;
use self::toml::TomlSettings;

pub struct Settings {
    file: PathBuf,
    saved: String,
    content: Content,
}

enum Content {
    Json(JsonSettings),
    Toml(Box<TomlSettings>),
    /// A file that is cubby's own, and written whole.
    Text(String),
}

impl Settings {
    /// A file that is not there reads as empty.
    pub fn read(file: &Path) -> anyhow::Result<Self> {
        Self::open(file, |saved| Self::parse(file, saved))
    }

    /// `file` as if it were empty.
    pub fn blank(file: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            file: file.to_owned(),
            saved: String::new(),
            content: Self::parse(file, "")?,
        })
    }

    /// `file`, with `text` in place of all that it has.
    pub fn replaced(file: &Path, text: String) -> anyhow::Result<Self> {
        Self::open(file, |_| Ok(Content::Text(text)))
    }

    fn open(
        file: &Path,
        content: impl FnOnce(&str) -> anyhow::Result<Content>,
    ) -> anyhow::Result<Self> {
        let open = || {
            let saved = disk::read_if_present(file)?.unwrap_or_default();
            anyhow::Ok(Self {
                file: file.to_owned(),
                content: content(&saved)?,
                saved,
            })
        };
        open().with_context(|| format!("can't read {}", file.display()))
    }

    fn parse(file: &Path, text: &str) -> anyhow::Result<Content> {
        Ok(if file.extension().is_some_and(|it| it == "toml") {
            Content::Toml(TomlSettings::parse(text)?.into())
        } else {
            Content::Json(JsonSettings::parse(text)?)
        })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The object at `path`.
    pub fn get(&self, path: &[&str]) -> Option<Value> {
        match &self.content {
            Content::Json(json) => json.get(path),
            Content::Toml(toml) => toml.get(path).filter(Value::is_object),
            Content::Text(_) => None,
        }
    }

    /// For the changes that only clients with JSON settings need.
    pub fn json(&self) -> Option<&JsonSettings> {
        match &self.content {
            Content::Json(json) => Some(json),
            Content::Toml(_) | Content::Text(_) => None,
        }
    }

    /// Adds `new`, and keeps what it does not name.
    pub fn merge(&mut self, new: &Value) -> anyhow::Result<()> {
        let merged = match &mut self.content {
            Content::Json(json) => json.merge(new),
            Content::Toml(toml) => toml.merge(&[], new),
            Content::Text(_) => Ok(()),
        };
        merged.with_context(|| format!("can't add cubby to {}", self.file.display()))
    }

    pub fn text(&self) -> String {
        match &self.content {
            Content::Json(json) => json.text(),
            Content::Toml(toml) => toml.text(),
            Content::Text(text) => text.clone(),
        }
    }

    pub fn is_changed(&self) -> bool {
        self.text() != self.saved
    }

    /// Whether there was anything to save.
    pub fn save(self) -> anyhow::Result<bool> {
        if !self.is_changed() {
            return Ok(false);
        }
        disk::follow_links(&self.file)
            .and_then(|target| disk::write_atomically(&target, self.text().as_bytes()))
            .with_context(|| format!("can't write {}", self.file.display()))?;
        Ok(true)
    }
}
