//! A server as a client's settings have it.

mod launch;
mod variables;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::launch::{Launch, Program};
pub use self::variables::{Lookup, Variables, WORKSPACE};
use crate::cli::setup::{self, Client, Place, Settings};

/// Where an entry stands. The field names are a stored format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub client: Client,
    pub file: PathBuf,
    /// The keys that lead to the list of servers.
    pub list: Vec<String>,
    pub name: String,
}

pub struct Entry {
    pub location: Location,
    pub value: Value,
    /// The folder of the one project that has this server.
    pub project: Option<PathBuf>,
    /// Whether the user wrote it. A project's file may come from anyone.
    pub is_trusted: bool,
}

impl Location {
    pub fn list(&self) -> Vec<&str> {
        self.list.iter().map(String::as_str).collect()
    }

    /// Two servers in one list are meant to be two, however alike they are.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.file == other.file && self.list == other.list && self.name != other.name
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.name, self.client)
    }
}

impl Entry {
    /// All in the file but cubby's own.
    pub fn read_all(place: &Place) -> anyhow::Result<Vec<Self>> {
        place.check_size()?;
        let settings = Settings::read(&place.file)?.get(&[]).unwrap_or_default();
        let (client, servers) = (place.client, place.client.servers_key());
        let own_project = (!place.is_trusted).then_some(&*place.folder);
        let mut lists = vec![(vec![servers], own_project)];
        // Claude Code also keeps the user's own servers for each project.
        if client == Client::ClaudeCode && place.is_trusted {
            let folders = settings["projects"].as_object().into_iter().flatten();
            lists.extend(
                folders.map(|(folder, _)| {
                    (vec!["projects", folder, servers], Some(Path::new(folder)))
                }),
            );
        }

        let mut entries = Vec::new();
        for (list, project) in lists {
            let found = list.iter().fold(&settings, |object, key| &object[key]);
            for (name, value) in found.as_object().into_iter().flatten() {
                if !value.is_object()
                    || setup::is_own_entry(name, &client.usual_form(value.clone()))
                {
                    continue;
                }
                entries.push(Self {
                    location: Location {
                        client,
                        file: place.file.clone(),
                        list: list.iter().map(ToString::to_string).collect(),
                        name: name.clone(),
                    },
                    value: value.clone(),
                    project: project.map(Path::to_owned),
                    is_trusted: place.is_trusted,
                });
            }
        }
        Ok(entries)
    }

    /// Its name, with the project if its file does not tell that.
    pub fn title(&self) -> String {
        match self.project.as_ref().filter(|_| self.is_trusted) {
            Some(project) => format!("{} (for {})", self.location.name, project.display()),
            None => self.location.name.clone(),
        }
    }

    /// By the entry's own word. A client's [`super::Policy`] can turn it off too.
    pub fn is_off(&self) -> bool {
        self.value["enabled"] == false || self.value["disabled"] == true
    }

    /// The time that the client gives each of its calls.
    pub fn timeout(&self) -> Option<Duration> {
        let seconds = match self.location.client {
            Client::Zed => self.value["timeout"].as_f64()?,
            Client::Codex => self.value["tool_timeout_sec"].as_f64()?,
            _ => self.value["timeout"].as_f64()? / 1000.0,
        };
        Duration::try_from_secs_f64(seconds.ceil()).ok()
    }
}
