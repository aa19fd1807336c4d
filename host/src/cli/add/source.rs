//! Where a plugin comes from.

use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::{fmt, io};

use anyhow::{Context, anyhow, bail};

use crate::bundled;
use crate::cli::failure::Hint;
use crate::cli::output;
use crate::config::nearest;
use crate::model::PluginName;

/// These take the place of well-known servers, so they keep those servers' tool names.
const STAND_INS: [&str; 4] = ["fetch", "filesystem", "memory", "time"];

pub enum Source {
    Bundled(&'static str, &'static [u8]),
    File(PathBuf),
}

impl Source {
    /// A bundled name wins over a file of that name, which `./` picks.
    pub fn find(text: &Path) -> anyhow::Result<Self> {
        let word = text.to_string_lossy();
        if let Some((name, component)) = bundled::ALL.iter().find(|(name, _)| *name == word) {
            return Ok(Self::Bundled(name, component));
        }
        if word.contains("://") {
            return Err(anyhow!("cubby can't add a plugin from a URL"))
                .hint("download the .wasm file, and add that");
        }
        match fs::metadata(text) {
            Ok(metadata) if metadata.is_file() => Ok(Self::File(resolve_folder(text)?)),
            Ok(_) => bail!("{word} is not a file"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let names = || bundled::ALL.iter().map(|(name, _)| *name);
                Err(anyhow!("{word} is neither a file nor a bundled plugin")).hint(
                    match nearest(&word, names()) {
                        Some(name) => format!("did you mean {name}?"),
                        None => format!("the bundled plugins are {}", output::list(names())),
                    },
                )
            }
            Err(error) => Err(error).with_context(|| format!("can't read {word}")),
        }
    }

    pub fn name(&self) -> anyhow::Result<PluginName> {
        let name = match self {
            Self::Bundled(name, _) => name.parse(),
            Self::File(path) => PluginName::of_file(path),
        };
        name.hint("choose a name with --as")
    }

    /// Under another name it is a second copy, whose bare tool names would clash with the first's.
    pub fn is_stand_in(&self, name: &PluginName) -> bool {
        matches!(self, Self::Bundled(own, _) if *own == name.as_str() && STAND_INS.contains(own))
    }

    /// Stops one byte past `limit`, which is enough for the catalog to refuse it.
    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Bundled(_, component) => Ok(component.to_vec()),
            Self::File(path) => {
                let mut component = Vec::new();
                File::open(path)?
                    .take(limit + 1)
                    .read_to_end(&mut component)?;
                Ok(component)
            }
        }
    }
}

/// As `cubby add` takes it and `cubby.toml` records it.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled(name, _) => f.write_str(name),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// One spelling for a file, wherever the command is run. The file's own name stays, link or not.
fn resolve_folder(file: &Path) -> io::Result<PathBuf> {
    let file = path::absolute(file)?;
    match (file.parent(), file.file_name()) {
        (Some(folder), Some(name)) => Ok(fs::canonicalize(folder)?.join(name)),
        _ => Ok(file),
    }
}
