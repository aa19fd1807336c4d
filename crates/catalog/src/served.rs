//! Tools and prompts under the names that clients see.

use std::sync::{Arc, OnceLock};

use ahash::{HashMap, HashMapExt};
use cubby_config::{Callers, PluginConfig};
use cubby_model::{CallError, PluginName, Prompt, Tool};
use cubby_schema::Schema;
use itertools::Itertools;
use serde_json::value::RawValue;

use super::{Caching, Plugin, caching};

/// The start of the names of the host's own tools.
pub const RESERVED_PREFIX: &str = "cubby_";
const MAX_NAME_LEN: usize = 64;

#[derive(Clone)]
pub struct ServedTool {
    pub name: String,
    pub plugin: Arc<Plugin>,
    pub needs_approval: bool,
    pub caching: Caching,
    /// Of the snapshot that serves it.
    pub generation: u64,
    /// A caller has to be on each of these lists.
    pub callers: Vec<Callers>,
    pub(super) index: usize,
}

impl ServedTool {
    pub fn tool(&self) -> &Tool {
        &self.plugin.listing.tools[self.index]
    }

    /// Whether it asks to be cached in memory, whatever `cubby.toml` makes of that.
    pub fn asks_for_cache(&self) -> bool {
        caching::wish(self.tool()).is_some()
    }

    /// None for a server's schema that the validator can't take. The server checks for itself.
    pub fn input_schema(&self) -> Option<&Schema> {
        let cell = &self.plugin.program.schemas[self.index].input;
        compiled(cell, &self.tool().input_schema)
    }

    pub fn output_schema(&self) -> Option<&Schema> {
        let cell = &self.plugin.program.schemas[self.index].output;
        compiled(cell, self.tool().output_schema.as_ref()?)
    }
}

fn compiled<'a>(cell: &'a OnceLock<Option<Box<Schema>>>, text: &RawValue) -> Option<&'a Schema> {
    cell.get_or_init(|| Schema::compile(text).ok().map(Box::new))
        .as_deref()
}

pub struct ServedPrompt {
    pub name: String,
    pub plugin: Arc<Plugin>,
    pub(super) index: usize,
}

impl ServedPrompt {
    pub fn prompt(&self) -> &Prompt {
        &self.plugin.listing.prompts[self.index]
    }
}

pub fn prefixed(plugin: &PluginName, config: &PluginConfig, own_name: &str) -> String {
    match &config.prefix {
        Some(prefix) => format!("{prefix}{own_name}"),
        None => format!("{plugin}_{own_name}"),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}'s {1} {2:?} is not served: {3}.")]
pub(super) struct BadName(PluginName, &'static str, String, &'static str);

/// The name under which a plugin's tool or prompt is served.
pub(super) fn served_name(
    plugin: &Plugin,
    kind: &'static str,
    own_name: &str,
) -> Result<String, BadName> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let mut name = prefixed(&plugin.name, &plugin.config, own_name);
    // MCP allows more than the models' APIs do, and a server's author can't be asked to rename.
    if plugin.listing.is_server {
        name = name.replace(|c| !is_allowed(c), "_");
    }
    let why = if own_name.is_empty() || !name.chars().all(is_allowed) {
        "a name is made of ASCII letters, digits, `_` and `-`"
    } else if name.len() > MAX_NAME_LEN {
        "a name has 64 characters at most. Set a shorter `prefix` in cubby.toml"
    } else if name.starts_with(RESERVED_PREFIX) {
        "names that start with `cubby_` are the host's. Set another `prefix` in cubby.toml"
    } else {
        return Ok(name);
    };
    Err(BadName(plugin.name.clone(), kind, name, why))
}

/// Things of one kind by name. Where two plugins claim a name, neither gets it.
pub(super) struct Directory<T> {
    kind: &'static str,
    pub(super) items: Vec<T>,
    /// The item's position, or why it is not served.
    names: HashMap<String, Result<usize, Withheld>>,
}

struct Withheld {
    why: String,
    /// Those that `why` tells of.
    plugins: Vec<PluginName>,
}

impl<T> Directory<T> {
    pub(super) fn new(
        kind: &'static str,
        claims: Vec<T>,
        identify: fn(&T) -> (&str, &PluginName),
        conflicts: &mut Vec<String>,
    ) -> Self {
        let claimed = claims.iter().map(identify);
        let claimed = claimed.map(|(name, plugin)| (name.to_owned(), plugin.clone()));
        let mut claimants = claimed.into_group_map();
        let mut directory = Self {
            kind,
            items: Vec::with_capacity(claims.len()),
            names: HashMap::with_capacity(claims.len()),
        };
        for claim in claims {
            match claimants.remove_entry(identify(&claim).0) {
                Some((name, plugins)) if plugins.len() == 1 => {
                    directory.names.insert(name, Ok(directory.items.len()));
                    directory.items.push(claim);
                }
                Some((name, plugins)) => {
                    let conflict = conflict(kind, &name, &plugins);
                    conflicts.push(conflict.clone());
                    directory.withhold(name, conflict, plugins);
                }
                None => {}
            }
        }
        directory
    }

    /// Has a request for `name` told why it is not served, unless something else is served so.
    pub(super) fn withhold(&mut self, name: String, why: String, plugins: Vec<PluginName>) {
        self.names
            .entry(name)
            .or_insert(Err(Withheld { why, plugins }));
    }

    pub(super) fn get(&self, name: &str) -> Result<&T, CallError> {
        self.get_if(name, |_| true, |_| true)
    }

    /// For someone who `sees` only some items, and `knows` only some plugins.
    pub(super) fn get_if(
        &self,
        name: &str,
        sees: impl Fn(&T) -> bool,
        knows: impl Fn(&PluginName) -> bool,
    ) -> Result<&T, CallError> {
        match self.names.get(name) {
            Some(Ok(index)) if sees(&self.items[*index]) => Ok(&self.items[*index]),
            Some(Err(Withheld { why, plugins })) if plugins.iter().all(knows) => {
                Err(CallError::NotFound(why.clone()))
            }
            _ => {
                let shown = &name[..name.floor_char_boundary(256)];
                let advice = "The user can run `cubby list` to see what is served";
                Err(CallError::NotFound(format!(
                    "There is no {} {shown:?}. {advice}.",
                    self.kind
                )))
            }
        }
    }
}

pub(super) fn conflict(kind: &str, name: &str, plugins: &[PluginName]) -> String {
    let remedy = match kind {
        "tool" | "prompt" => "Remove one, or give it another `prefix` in cubby.toml",
        _ => "Remove one, or leave it out with `cubby serve --only`",
    };
    format!(
        "The {kind} {name:?} is not served, as {} each claim it. {remedy}.",
        plugins.iter().format(" and ")
    )
}
