//! The variables in an entry, filled in as its client would.
//!
//! They are filled in once, now, because each client starts cubby with another environment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, bail};
use cubby_config::is_variable;

use super::Entry;
use crate::cli::setup::Client;

/// Stands for the project that the client has open.
pub const WORKSPACE: &str = "${workspace}";

/// Gives the value of an environment variable.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Variables<'a> {
    client: Client,
    project: Option<&'a Path>,
    lookup: Lookup<'a>,
    /// Those that the entry itself sets.
    own: BTreeMap<String, String>,
    /// Those whose values were taken from the environment.
    pub taken: BTreeSet<String>,
}

impl<'a> Variables<'a> {
    pub fn new(entry: &'a Entry, lookup: Lookup<'a>) -> Self {
        Self {
            client: entry.location.client,
            project: entry.project.as_deref(),
            lookup,
            own: BTreeMap::new(),
            taken: BTreeSet::new(),
        }
    }

    /// They fill in a `${NAME}` for which the client has no value, as `mcp-remote` would.
    pub fn add_own(&mut self, variables: &BTreeMap<String, String>) {
        self.own.extend(variables.clone());
    }

    pub fn get(&mut self, name: &str) -> Option<String> {
        let value = is_variable(name).then(|| (self.lookup)(name))??;
        self.taken.insert(name.to_owned());
        Some(value)
    }

    pub fn require(&mut self, name: &str) -> anyhow::Result<String> {
        self.get(name).with_context(|| match is_variable(name) {
            true => format!("it uses the variable {name}, which is not set here"),
            false => "it uses a variable that only the client can fill in".to_owned(),
        })
    }

    pub fn expand(&mut self, mut rest: &str) -> anyhow::Result<String> {
        let mut expanded = String::new();
        while let Some(first) = rest.chars().next() {
            if let Some((reference, after)) = self.reference(rest) {
                let value = self.value(reference);
                expanded +=
                    &value.or_else(|error| self.own.get(reference).cloned().ok_or(error))?;
                rest = after;
            } else {
                expanded.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
        Ok(expanded)
    }

    /// The reference that `text` starts with, without its marks, and what follows it.
    fn reference<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let braced = |opening| text.strip_prefix(opening)?.split_once('}');
        let bare = || {
            let rest = text.strip_prefix('$')?;
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            Some(rest.split_at(end.unwrap_or(rest.len()))).filter(|(name, _)| !name.is_empty())
        };
        match self.client {
            Client::Zed | Client::ClaudeDesktop | Client::Codex => None,
            Client::ClaudeCode | Client::Cursor | Client::Vscode => braced("${"),
            Client::Gemini => braced("${").or_else(bare),
            Client::Opencode => braced("{")
                .filter(|(inner, _)| inner.starts_with("env:") || inner.starts_with("file:")),
        }
    }

    fn value(&mut self, reference: &str) -> anyhow::Result<String> {
        if matches!(self.client, Client::ClaudeCode | Client::Gemini) {
            return match reference.split_once(":-") {
                Some((name, default)) => Ok(self.get(name).unwrap_or(default.to_owned())),
                None => self.require(reference),
            };
        }
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("env", name) => self.require(name),
            ("userHome", "") => (self.lookup)("HOME").context("HOME is not set"),
            ("pathSeparator" | "/", "") => Ok("/".to_owned()),
            ("workspaceFolder", "") => Ok(match self.project {
                Some(project) => project.display().to_string(),
                None => WORKSPACE.to_owned(),
            }),
            ("input", _) => {
                bail!("the client asks for one of its values, and keeps that to itself")
            }
            ("file", _) => bail!("the client reads one of its values from a file"),
            _ => bail!("it uses a variable that only the client can fill in"),
        }
    }
}
