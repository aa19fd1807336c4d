//! cubby's entry among a client's servers.

use std::env;
use std::path::Path;

use anyhow::{Context, bail};
use cubby_config::Home;
use serde_json::{Map, Value, json};

use super::{Client, FOLDER_VARIABLES, NAME, Settings, program};
use crate::cli::output;

/// The arguments of `cubby serve`.
pub struct ServeArgs(Vec<String>);

impl Default for ServeArgs {
    fn default() -> Self {
        Self(vec!["serve".to_owned()])
    }
}

impl ServeArgs {
    /// Those of the entry that `settings` has, if it has one.
    pub fn of(settings: &Settings, client: Client) -> anyhow::Result<Option<Self>> {
        let servers = client.servers_key();
        let Some(entry) = settings.get(&[servers, NAME]) else {
            return Ok(None);
        };
        let entry = client.usual_form(entry);
        let args = entry.get("args").cloned().unwrap_or(json!(["serve"]));
        let args: Vec<String> = serde_json::from_value(args).unwrap_or_default();
        let is_direct = args
            .first()
            .is_some_and(|first| first == "serve" || first.starts_with("--home"));
        if !is_direct || entry.get("url").is_some() {
            bail!("`{servers}` has an entry `{NAME}` that does not start `cubby serve` directly");
        }
        Ok(Some(Self(args)))
    }

    /// For a project's entry, which takes the place of the user's and should serve no more than it.
    pub fn inherited(users_file: &Path, client: Client) -> anyhow::Result<Self> {
        let settings = Settings::read(users_file)?;
        let args = Self::of(&settings, client)
            .with_context(|| format!("can't copy the entry in {}", users_file.display()))?;
        let entry = settings.get(&[client.servers_key(), NAME]);
        let entry = client.usual_form(entry.unwrap_or_default());
        let objects = [&entry, &entry["env"]]
            .into_iter()
            .filter_map(Value::as_object);
        let is_written = |key: &str| {
            matches!(key, "type" | "command" | "args" | "env" | "environment")
                || FOLDER_VARIABLES.contains(&key)
        };
        // They may be secrets, and a project's file is shared.
        let left = Vec::from_iter(objects.flat_map(Map::keys).filter(|key| !is_written(key)));
        if !left.is_empty() {
            let left = output::list(left);
            output::warn(format_args!(
                "the project's entry lacks what you added to your own: {left}"
            ));
        }
        Ok(args.unwrap_or_default())
    }

    /// The value of an option.
    pub fn get(&self, option: &str) -> Option<&str> {
        let names_it = |arg: &String| arg.split('=').next() == Some(option);
        let at = self.0.iter().rposition(names_it)?;
        let inline = self.0[at].split_once('=').map(|(_, value)| value);
        inline.or_else(|| Some(self.0.get(at + 1)?))
    }

    /// Gives an option this value in its place, or takes it out.
    pub fn set(&mut self, option: &str, value: Option<&str>) {
        let new = value.map(|value| [option, value].map(str::to_owned));
        let names_it = |arg: &String| arg.split('=').next() == Some(option);
        let mut place = self.0.len();
        while let Some(at) = self.0.iter().rposition(names_it) {
            let words = if self.0[at] == option { 2 } else { 1 };
            self.0.drain(at..self.0.len().min(at + words));
            place = at;
        }
        self.0.splice(place..place, new.into_iter().flatten());
    }

    pub fn add_flag(&mut self, flag: &str) {
        if !self.0.iter().any(|arg| arg == flag) {
            self.0.push(flag.to_owned());
        }
    }

    /// The entry that starts this program with them, in its usual form.
    pub fn into_entry(mut self, home: &Home) -> anyhow::Result<Value> {
        if let Some(root) = home.root() {
            self.set("--home", Some(text_of(root)?));
        }
        let program = program::lasting_path(home)?;
        let mut entry = json!({ "command": text_of(&program)?, "args": self.0 });
        // Clients start a server with few of the variables that a terminal has.
        let folders: Map<_, _> = FOLDER_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), env::var(name).ok()?.into())))
            .collect();
        if home.root().is_none() && !folders.is_empty() {
            entry["env"] = folders.into();
        }
        Ok(entry)
    }
}

/// Keeps what the user has added to an entry that is there.
pub fn write(settings: &mut Settings, client: Client, entry: Value) -> anyhow::Result<()> {
    let (servers, entry) = (client.servers_key(), client.spell(entry));
    // A merge would only add to its lists.
    for (key, value) in entry.as_object().into_iter().flatten() {
        if let Some(json) = settings.json().filter(|_| value.is_array()) {
            json.set(&[servers, NAME], key, value);
        }
    }
    settings.merge(&json!({ servers: { NAME: entry } }))
}

fn text_of(path: &Path) -> anyhow::Result<&str> {
    let text = path.to_str();
    text.with_context(|| format!("settings can't hold {}: it is not UTF-8", path.display()))
}
