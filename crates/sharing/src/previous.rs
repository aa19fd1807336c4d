//! `data/previous/NAME/DIGEST`: the version of a plugin that the one with that digest replaced.
//!
//! Each is a line of JSON and then the component, so that the two change in one step.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use cubby_config::{Approve, Home, PluginConfig};
use cubby_model::{Digest, PluginName};
use cubby_platform::disk;
use serde::{Deserialize, Serialize};

use super::lock::LockFile;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Previous {
    pub source: Option<String>,
    /// That of the component.
    pub digest: Digest,
    pub signature: Option<String>,
    pub lock: Option<LockFile>,
    pub restrictions: Restrictions,
    /// Those with which the version that replaced it began.
    pub successors_restrictions: Restrictions,
}

/// Entries of a plugin's `approve` and `disable`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Restrictions {
    pub approve: BTreeSet<String>,
    pub disable: BTreeSet<String>,
}

impl Restrictions {
    pub fn of(config: &PluginConfig) -> Self {
        let mut approve = config.approve.tools.clone();
        approve.extend(config.approve.writes.then(|| Approve::WRITES.to_owned()));
        let disable = config.disable.clone();
        Self { approve, disable }
    }

    pub fn without(&self, other: &Self) -> Self {
        Self {
            approve: &self.approve - &other.approve,
            disable: &self.disable - &other.disable,
        }
    }

    /// Each under its key in `cubby.toml`.
    pub fn lists(&self) -> [(&'static str, &BTreeSet<String>); 2] {
        [("approve", &self.approve), ("disable", &self.disable)]
    }
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    version: u32,
    record: T,
}

pub struct Archive {
    folder: PathBuf,
}

impl Archive {
    pub fn of(home: &Home, plugin: &PluginName) -> Self {
        let folder = home.data.join("previous").join(plugin.as_str());
        Self { folder }
    }

    pub fn keep(&self, record: Previous, component: &[u8], successor: &Digest) -> io::Result<()> {
        let version = VERSION;
        let mut bytes = serde_json::to_vec(&Header { version, record })?;
        bytes.push(b'\n');
        bytes.extend_from_slice(component);
        disk::write_private(&self.folder.join(successor.hex()), &bytes)
    }

    /// What `successor` replaced, with its component.
    pub fn before(&self, successor: &Digest) -> anyhow::Result<Option<(Previous, Vec<u8>)>> {
        let file = self.folder.join(successor.hex());
        let read = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Into::into).and_then(parse),
        };
        read.map(Some)
            .with_context(|| format!("can't use {}", file.display()))
    }

    /// Deletes all but what `successor` replaced.
    pub fn prune(&self, successor: &Digest) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name() != successor.hex())
            .try_for_each(|entry| fs::remove_file(entry.path()))
    }

    pub fn erase(&self) -> io::Result<()> {
        match fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            erased => erased,
        }
    }
}

fn parse(mut bytes: Vec<u8>) -> anyhow::Result<(Previous, Vec<u8>)> {
    let end = memchr::memchr(b'\n', &bytes).context("it is damaged")?;
    let header: Header<serde_json::Value> = serde_json::from_slice(&bytes[..end])?;
    ensure!(header.version <= VERSION, "a newer cubby wrote it");
    let previous: Previous = serde_json::from_value(header.record)?;
    bytes.drain(..=end);
    ensure!(Digest::of(&bytes) == previous.digest, "it is damaged");
    Ok((previous, bytes))
}
