//! What an entry becomes in cubby.

mod remote;
mod runner;
mod stand_in;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use cubby_config::{Grant, RemoteUrl, is_variable};

use self::runner::Invocation;
use super::entry::{Entry, Launch, Lookup, Variables, WORKSPACE};
use super::keys;
use crate::cli::server::Server;

/// Entries with equal destinations can share a plugin.
#[derive(Default, PartialEq)]
pub struct Destination {
    /// As `cubby add` takes it. A URL may have a key in its query.
    pub source: String,
    pub bin: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Those that take the place of a stand-in's options.
    pub grants: Vec<Grant>,
    /// Where the memory server keeps its graph, if that is known.
    pub memory_file: Option<PathBuf>,
}

impl Destination {
    /// Also gives the environment variables whose values went into it. An error is the reason why
    /// the entry stays.
    pub fn of(entry: &Entry, lookup: Lookup<'_>) -> anyhow::Result<(Self, Vec<String>)> {
        let mut variables = Variables::new(entry, lookup);
        let destination = match Launch::of(entry, &mut variables)? {
            Launch::Url { url, headers } => remote::at(&url, headers)?,
            Launch::Program(program) => {
                let run = Invocation::of(program)?;
                if run.is("npm:mcp-remote") {
                    remote::behind_proxy(&run, &mut variables)?
                } else if let Some(stand_in) = stand_in::of(&run, lookup) {
                    stand_in?
                } else {
                    Self::converted(run, &mut variables)?
                }
            }
        };
        Ok((destination, variables.taken.into_iter().collect()))
    }

    fn converted(run: Invocation, variables: &mut Variables<'_>) -> anyhow::Result<Self> {
        let Server { package, recipe } = Server::of(run.package)?;
        let mut env = run.env;
        let args = keys::lift(run.args, recipe.as_ref(), &mut env)?;
        // Some clients pass their whole environment on, so a key need not be in the entry.
        for key in recipe.iter().flat_map(|recipe| &recipe.keys) {
            if !key.optional && !env.contains_key(&key.variable) {
                env.insert(key.variable.clone(), variables.require(&key.variable)?);
            }
        }
        ensure!(
            env.keys().all(|name| is_variable(name)),
            "one of its variables has a name that cubby.toml can't hold"
        );
        let folder = run.folder.as_deref();
        let args = args.into_iter().map(|arg| match arg.split_once('=') {
            Some((option, value)) if arg.starts_with('-') => {
                Ok(format!("{option}={}", anchored(value, folder)?))
            }
            _ => anchored(&arg, folder),
        });
        for (_, value) in env.iter_mut().filter(|(name, it)| !keys::is_key(name, it)) {
            *value = anchored(value, folder)?;
        }
        Ok(Self {
            source: package.to_string(),
            bin: run.bin,
            args: args.collect::<anyhow::Result<_>>()?,
            env,
            ..Self::default()
        })
    }

    /// Its source, without what may be a key.
    pub fn title(&self) -> &str {
        let source = self.source.trim_start_matches(RemoteUrl::PREFIX);
        source.split('?').next().unwrap_or_default()
    }
}

/// A converted server has no working directory, so a relative path is written in full.
fn anchored(word: &str, folder: Option<&Path>) -> anyhow::Result<String> {
    const DATABASES: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
    let is_relative = !word.is_empty() && !word.starts_with(['/', '~']) && !word.contains(':');
    let is_there = folder.is_some_and(|it| word.contains(['.', '/']) && it.join(word).exists());
    let is_path = matches!(word.split('/').next(), Some("." | ".."))
        || is_there
        || DATABASES.iter().any(|it| word.ends_with(it));
    let needs_folder = is_relative && is_path;
    ensure!(
        !word.contains(WORKSPACE) && (folder.is_some() || !needs_folder),
        "it names a path in whichever project is open, and a converted server gets fixed paths"
    );
    Ok(match folder.filter(|_| needs_folder) {
        Some(folder) => PathBuf::from_iter(folder.join(word).components())
            .display()
            .to_string(),
        None => word.to_owned(),
    })
}
