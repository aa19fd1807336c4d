//! What a client's settings say of a server outside its entry: whether it is on, and the rules for
//! its tools.

mod dialects;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use cubby_platform::disk;
use serde_json::Value;

use super::entry::Entry;
use super::rules::Rules;
use crate::cli::setup::{self, Client, Place, Settings};

pub struct Policy {
    client: Client,
    /// Each file's content, with the project that it is limited to.
    sources: Vec<(Option<PathBuf>, Value)>,
}

impl Policy {
    pub fn new(client: Client, sources: Vec<(Option<PathBuf>, Value)>) -> Self {
        Self { client, sources }
    }

    /// `here` is the project that the client would have open.
    pub fn read(client: Client, here: &Path) -> anyhow::Result<Self> {
        let mut policy = Self::new(client, Vec::new());
        let (folder, own_file) = (client.folder()?, client.servers_file()?);
        policy.add_file(own_file.clone(), None)?;
        match client {
            Client::ClaudeCode => policy.add_claude_files(&folder, here)?,
            Client::Gemini => {
                policy.add_file(folder.join("mcp-server-enablement.json"), None)?;
                policy.add_gemini_rules(&folder.join("policies"))?;
            }
            Client::Vscode => policy.add_file(folder.join("settings.json"), None)?,
            _ => {}
        }
        if let Some(file) = client.project_file(here).filter(|it| *it != own_file) {
            policy.add_file(file, Some(here))?;
        }
        Ok(policy)
    }

    fn add_file(&mut self, file: PathBuf, project: Option<&Path>) -> anyhow::Result<()> {
        if file.is_file() {
            let place = Place {
                client: self.client,
                folder: project.unwrap_or(&file).to_owned(),
                is_trusted: project.is_none(),
                file,
            };
            let checked = place.check_size();
            checked.with_context(|| format!("can't read {}", place.file.display()))?;
            let content = Settings::read(&place.file)?.get(&[]).unwrap_or_default();
            self.sources.push((project.map(Path::to_owned), content));
        }
        Ok(())
    }

    fn add_claude_files(&mut self, folder: &Path, here: &Path) -> anyhow::Result<()> {
        let known = self
            .sources
            .first()
            .and_then(|(_, it)| it["projects"].as_object());
        let known = known.cloned().unwrap_or_default();
        self.add_file(folder.join("settings.json"), None)?;
        let mut projects = Vec::from_iter(known.keys().map(PathBuf::from));
        projects.extend((!projects.iter().any(|it| it == here)).then(|| here.to_owned()));
        for project in projects.iter().filter(|it| it.join(".claude") != folder) {
            for file in [".claude/settings.json", ".claude/settings.local.json"] {
                self.add_file(project.join(file), Some(project))?;
            }
        }
        self.sources.extend(
            known
                .into_iter()
                .map(|(folder, it)| (Some(folder.into()), it)),
        );
        Ok(())
    }

    /// The rules of all its files are weighed against each other.
    fn add_gemini_rules(&mut self, folder: &Path) -> anyhow::Result<()> {
        let mut rules = Vec::new();
        for file in disk::list_if_present(folder)? {
            if file.extension().is_some_and(|it| it == "toml") {
                let content = Settings::read(&file)?.get(&[]).unwrap_or_default();
                rules.extend(content["rule"].as_array().into_iter().flatten().cloned());
            }
        }
        self.sources
            .push((None, serde_json::json!({ "rule": rules })));
        Ok(())
    }

    /// Those that bear on `entry`, each with its project if that is only one of the entry's.
    fn sources_for(&self, entry: &Entry) -> impl Iterator<Item = (Option<&Path>, &Value)> {
        self.sources
            .iter()
            .filter_map(|(project, content)| match (project, &entry.project) {
                (Some(one), Some(own)) => (one == own).then_some((None, content)),
                (project, _) => Some((project.as_deref(), content)),
            })
    }

    /// Whether it is turned off wherever the entry holds.
    pub fn is_off(&self, entry: &Entry) -> bool {
        let mut sources = self
            .sources_for(entry)
            .filter(|(project, _)| project.is_none());
        sources.any(|(_, it)| dialects::is_off(self.client, it, &entry.location.name))
    }

    /// An error is the reason why the entry has to stay.
    pub fn rules(&self, entry: &Entry) -> anyhow::Result<Rules> {
        let (client, name) = (self.client, &entry.location.name);
        let mut all = dialects::of_entry(&entry.value);
        for (project, content) in self.sources_for(entry) {
            let bars = |name: &str| {
                dialects::is_off(client, content, name)
                    || dialects::rules(client, content, name).denies_all()
            };
            match project {
                // cubby is barred there too, so the rule goes on holding.
                Some(_) if bars(name) && bars(setup::NAME) => continue,
                Some(project) if bars(name) => {
                    bail!(
                        "it is turned off in {} alone, and would be on there",
                        project.display()
                    )
                }
                Some(_) => {}
                None => ensure!(
                    !bars(setup::NAME),
                    "{client} would not use cubby's tools, as its settings allow only other servers"
                ),
            }
            all.merge(dialects::rules(client, content, name));
        }
        Ok(all)
    }
}
