//! An entry in the settings of the project in the working directory.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use cubby_capability::files::workspace_paths;
use cubby_model::Workspace;
use serde_json::{Map, Value};

use super::Client;
use crate::cli::failure::Hint;

pub struct Project {
    folder: PathBuf,
    pub file: PathBuf,
}

impl Project {
    pub fn here(client: Client) -> anyhow::Result<Self> {
        let folder = env::current_dir().context("can't tell the working directory")?;
        workspace_paths(&Workspace::WorkingDirectory)
            .with_context(|| format!("{} can't be a project", folder.display()))
            .hint("run this in the folder that you open in the client")?;
        let file = client
            .project_file(&folder)
            .ok_or_else(|| anyhow!("{client} has no settings for a project"))
            .hint("leave out --project, and grant folders by their path")?;
        // A project may come from anyone, and a link in it must not turn this write elsewhere.
        let there = file.ancestors().find(|it| it.symlink_metadata().is_ok());
        let real = there.and_then(|there| there.canonicalize().ok());
        if !real.is_some_and(|real| real.starts_with(&folder)) {
            return Err(anyhow!(
                "a link leads {} out of the project",
                file.display()
            ))
            .hint("remove the link, or edit that file by hand");
        }
        Ok(Self { folder, file })
    }

    /// A copy of the project must not reach into the original.
    pub fn check(&self, entry: &Value) -> anyhow::Result<()> {
        let args = entry["args"].as_array().into_iter().flatten();
        let env = entry["env"].as_object().into_iter().flat_map(Map::values);
        let words = args.chain(env).chain([&entry["command"]]);
        let mut paths = words.filter_map(Value::as_str).map(Path::new);
        let is_inside = |path: &&Path| {
            let real = path.canonicalize().unwrap_or(path.to_path_buf());
            path.is_absolute() && real.starts_with(&self.folder)
        };
        match paths.find(is_inside) {
            Some(path) => Err(anyhow!(
                "the entry would name {}, so a copy of this project would use the original",
                path.display()
            ))
            .hint("keep cubby and its home outside the project"),
            None => Ok(()),
        }
    }
}
