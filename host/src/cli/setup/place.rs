//! The files in which clients list their servers.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::ensure;
use clap::ValueEnum;
use serde_json::Value;

use super::{Client, NAME};

/// A project's file is a stranger's, and may be a link to anything.
const MAX_PROJECT_FILE: u64 = 1 << 20;

/// A file of a client's settings.
pub struct Place {
    pub client: Client,
    pub file: PathBuf,
    /// The project that the client would have open.
    pub folder: PathBuf,
    /// Whether the user wrote it. A project's file may come from anyone.
    pub is_trusted: bool,
}

impl Place {
    /// The user's files that list servers, and those of the project in the working directory.
    pub fn all() -> anyhow::Result<Vec<Self>> {
        let folder = env::current_dir().unwrap_or_else(|_| PathBuf::from("/"));
        let mut places = Vec::new();
        for &client in Client::value_variants() {
            let own = client.servers_file()?;
            let project = client.project_file(&folder);
            let project = project.filter(|file| *file != own);
            let files = [(own, true)].into_iter();
            let files = files.chain(project.map(|file| (file, false)));
            places.extend(files.map(|(file, is_trusted)| Self {
                client,
                file,
                folder: folder.clone(),
                is_trusted,
            }));
        }
        places.retain(|place| place.file.is_file());
        Ok(places)
    }

    pub fn check_size(&self) -> anyhow::Result<()> {
        ensure!(
            self.is_trusted || fs::metadata(&self.file)?.len() <= MAX_PROJECT_FILE,
            "it is larger than 1 MiB, and was not read"
        );
        Ok(())
    }
}

/// Whether an entry, in its usual form, has cubby's name or runs a program of that name.
pub fn is_own_entry(name: &str, entry: &Value) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    name == NAME || command.ends_with(NAME)
}
