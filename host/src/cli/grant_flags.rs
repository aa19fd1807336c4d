//! The flags that name grants, for `allow`, `revoke` and `add`.

use std::path::{Component, Path};
use std::{env, fs};

use anyhow::{Context, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cubby_config::{ClientAccess, Grant, NetRule, PathGrant, Template};

use super::output;

pub const JOURNAL_SUFFIX: &str = "-journal";

#[derive(clap::Args)]
#[command(next_help_heading = "Grants (each can be repeated)")]
pub struct GrantFlags {
    /// Read a folder or a file
    #[arg(long, value_name = "DIR", value_parser = path)]
    read: Vec<PathGrant>,
    /// Read and change a folder or a file
    #[arg(long, value_name = "DIR", value_parser = path)]
    write: Vec<PathGrant>,
    /// Read and change the project that the client has open
    #[arg(long)]
    pub workspace: bool,
    /// Connect to a host, such as api.github.com, '*.example.com', http://127.0.0.1:8080 or 'POST api.example.com/search'
    #[arg(long, value_name = "HOST")]
    net: Vec<NetRule>,
    /// See a variable; NAME alone passes on the server's own
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, Template)>,
    /// Use the client's model (sampling), or learn which folders it has open (roots)
    #[arg(long, value_name = "FEATURE", value_parser = client_access())]
    client: Vec<ClientAccess>,
}

impl GrantFlags {
    pub fn grants(self) -> Vec<Grant> {
        let workspace = self.workspace.then(PathGrant::workspace);
        let env = self.env.into_iter();
        (self.read.into_iter().map(Grant::Read))
            .chain(self.write.into_iter().chain(workspace).map(Grant::Write))
            .chain(self.net.into_iter().map(Grant::Net))
            .chain(env.map(|(name, value)| Grant::Env(name, value)))
            .chain(self.client.into_iter().map(Grant::Client))
            .collect()
    }
}

/// A grant holds for a path that appears later, but is more often a slip.
pub fn warn_of_missing_paths(grants: &[Grant]) {
    for grant in grants {
        if let Grant::Read(PathGrant::Path(path)) | Grant::Write(PathGrant::Path(path)) = grant
            && !path.exists()
            && !is_journal(path)
        {
            output::warn(format_args!("{} does not exist", path.display()));
        }
    }
}

/// SQLite's, beside a database. It is there only during a change.
pub fn is_journal(path: &Path) -> bool {
    path.to_string_lossy().ends_with(JOURNAL_SUFFIX)
}

/// A path that a person typed, which starts from the working directory.
pub fn path(text: &str) -> anyhow::Result<PathGrant> {
    let here = env::current_dir().context("there is no working directory")?;
    let grant = match PathGrant::parse(text, &here)? {
        // Left in, `..` would tie the grant to a working directory that may not last.
        PathGrant::Path(path) if climbs(&path) => {
            PathGrant::Path(fs::canonicalize(&path).unwrap_or(path))
        }
        grant => grant,
    };
    match &grant {
        PathGrant::Path(path) if path.to_str().is_none() => {
            Err(anyhow!("cubby.toml can only hold paths that are UTF-8"))
        }
        _ => Ok(grant),
    }
}

fn climbs(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

fn variable(text: &str) -> anyhow::Result<(String, Template)> {
    Ok(match text.split_once('=') {
        Some((name, value)) => (name.to_owned(), value.parse()?),
        None => (text.to_owned(), format!("${{env:{text}}}").parse()?),
    })
}

fn client_access() -> impl TypedValueParser<Value = ClientAccess> {
    let names = PossibleValuesParser::new(ClientAccess::ALL.map(ClientAccess::name));
    names.try_map(|name| name.parse::<ClientAccess>())
}
