//! Carrying a graph between the reference memory server's file and its stand-in.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};
use cubby_catalog::Selection;
use cubby_config::{ConfigEdit, Grant, Home, PathGrant};
use cubby_gate::Gate;
use cubby_model::{Content, Digest, PluginName};
use cubby_platform::disk;
use itertools::Itertools;
use serde_json::json;
use serde_json::value::to_raw_value;
use tempfile::TempDir;

use super::record::{PluginId, Record};
use crate::cli::{call, installed, output};

pub const SOURCE: &str = "memory";

/// Merges the plugin's memory file into its graph, if it has one that has changed. An unchanged
/// file would bring back what the plugin has deleted since.
pub async fn take_in(id: &PluginId, home: &Home, record: &mut Record) -> anyhow::Result<()> {
    let Some(made) = record.plugin(id).cloned() else {
        return Ok(());
    };
    let Some(file) = &made.memory_file else {
        return Ok(());
    };
    let graph = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        read => read.with_context(|| format!("can't read {}", file.display()))?,
    };
    let digest = Some(Digest::of(&graph));
    if digest != made.memory_digest {
        let scratch = Scratch::new()?;
        fs::write(scratch.file(), graph)?;
        let imported = scratch.call("import_graph", &id.name, home).await;
        imported.with_context(|| format!("can't import {}", file.display()))?;
        record.update_plugin(id, |it| it.memory_digest = digest)?;
    }
    Ok(())
}

/// Writes the plugin's graph to its memory file, with whatever that file has gained meanwhile.
pub async fn give_back(id: &PluginId, home: &Home, record: &mut Record) -> anyhow::Result<()> {
    take_in(id, home, record).await?;
    let scratch = Scratch::new()?;
    scratch.call("export_graph", &id.name, home).await?;
    let graph = fs::read(scratch.file())?;
    let digest = Digest::of(&graph);

    let known = record.plugin(id).and_then(|it| it.memory_file.clone());
    // The cache of `npx` may have been emptied.
    let file = match known.filter(|it| it.parent().is_some_and(Path::is_dir)) {
        Some(file) => file,
        None if graph.is_empty() => return Ok(()),
        None => {
            let name = format!("exported/{}-{:.8}.jsonl", id.name, digest.hex());
            let file = record.home().data.join(name);
            output::warn(format_args!(
                "it is not known where the memory server keeps its graph. To give it what {} has \
                 learnt, set MEMORY_FILE_PATH in its entry to {}",
                id.name,
                file.display()
            ));
            file
        }
    };
    disk::follow_links(&file)
        .and_then(|target| disk::write_atomically(&target, &graph))
        .with_context(|| format!("can't write {}", file.display()))?;
    record.update_plugin(id, |it| {
        (it.memory_file, it.memory_digest) = (Some(file), Some(digest))
    })
}

/// A private folder with a graph's file, and with settings of its own under which the plugin is
/// called. So it needs no grant that a client could use, and no rule for its tools is in the way.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> anyhow::Result<Self> {
        let scratch = Self(TempDir::new_in(env::temp_dir().canonicalize()?)?);
        disk::create_private_dir(&scratch.folder())?;
        Ok(scratch)
    }

    fn folder(&self) -> PathBuf {
        self.0.path().join("graph")
    }

    fn file(&self) -> PathBuf {
        self.folder().join("memory.jsonl")
    }

    async fn call(&self, tool: &str, plugin: &PluginName, home: &Home) -> anyhow::Result<()> {
        let selection = Selection {
            only: Some([plugin.clone()].into()),
            ..Selection::default()
        };
        let catalog = installed::catalog(self.home_for(plugin, home)?, selection)?;
        let (snapshot, gate) = (installed::load(&catalog).await, Gate::new(catalog));
        let arguments = to_raw_value(&json!({ "path": self.file() }))?;
        let result = call::to_its_end(&gate, snapshot.tool(tool)?, &arguments, None).await?;
        let said = result.content.iter().filter_map(Content::text).join("\n");
        ensure!(!result.is_error, "{said}");
        Ok(())
    }

    /// It has the plugins and the store of `home`.
    fn home_for(&self, plugin: &PluginName, home: &Home) -> anyhow::Result<Home> {
        let mut own = Home {
            config_file: self.0.path().join("settings/cubby.toml"),
            ..home.clone()
        };
        // A project could not be granted this folder, and its file names no store.
        match own.project.take() {
            Some(_) => own.cache = self.0.path().join("cache"),
            None => disk::write_private(&own.config_file, &fs::read(&home.config_file)?)?,
        }
        let mut edit = ConfigEdit::begin(&own)?;
        edit.forget(plugin)?;
        edit.set(plugin, "prefix", "")?;
        edit.set(plugin, "timeout", "10min")?;
        edit.grant_all(plugin, &[Grant::Write(PathGrant::Path(self.folder()))])?;
        edit.save()?;
        drop(edit);
        Ok(own)
    }
}
