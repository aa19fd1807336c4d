//! Where a plugin comes from.

use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::{fmt, io};

use anyhow::{Context, anyhow, bail};
use cubby_config::{Home, RemoteUrl, nearest};
use cubby_convert::Package as ServerPackage;
use cubby_model::{Digest, PluginName, REMOTE_EXTENSION};
use cubby_sharing::{FetchOptions, Package, Remote, signature};

use super::failure::Hint;
use super::new::VENDOR;
use super::progress;
use super::remote::RemoteServer;
use super::server::Server;
use crate::{bundled, sources};

/// These take the place of well-known servers, so they keep those servers' tool names.
const STAND_INS: [&str; 4] = ["fetch", "filesystem", "memory", "time"];

pub enum Source {
    Bundled(&'static str, &'static [u8]),
    File(PathBuf),
    Remote(Remote),
    /// One that has to be converted.
    Server(Box<Server>),
    /// One that runs elsewhere.
    RemoteServer(Box<RemoteServer>),
}

impl Source {
    /// What a person typed. A bundled name wins over a recipe's, and both over a file of that name,
    /// which `./` picks.
    pub fn find(text: &Path) -> anyhow::Result<Self> {
        let word = text.to_string_lossy();
        let recipe = sources::recipes()?.into_iter().find(|it| it.name == word);
        if let Some(recipe) = recipe.filter(|_| bundled::get(&word).is_none()) {
            let (package, recipe) = (recipe.source.clone(), Some(recipe));
            return Ok(Self::Server(Server { package, recipe }.into()));
        }
        Self::find_from(Path::new(""), text)
    }

    /// A plain URL is that of a remote server, unless it has a component.
    pub async fn identified(self) -> anyhow::Result<Self> {
        if let Self::Remote(remote) = &self
            && let Some(url) = remote.unless_component().await
        {
            return Ok(Self::RemoteServer(
                RemoteServer::new(url.clone().try_into()?).into(),
            ));
        }
        Ok(self)
    }

    /// The `source` of a plugin's table.
    pub fn recorded(text: &str, home: &Home) -> anyhow::Result<Self> {
        if let Some(project) = &home.project
            && let Ok(real) = fs::canonicalize(project.folder.join(text))
            && !real.starts_with(&project.folder)
        {
            bail!("a link leads {text} out of the project");
        }
        Self::find_from(home.config_folder(), text.as_ref())
    }

    fn find_from(folder: &Path, text: &Path) -> anyhow::Result<Self> {
        let word = text.to_string_lossy();
        if let Some((name, component)) = bundled::ALL.iter().find(|(name, _)| *name == word) {
            return Ok(Self::Bundled(name, component));
        }
        if ServerPackage::is_spec(&word) {
            return Self::server(word.parse()?);
        }
        if word.starts_with(RemoteUrl::PREFIX) && word.contains("://") {
            return Ok(Self::RemoteServer(RemoteServer::new(word.parse()?).into()));
        }
        if word.contains("://") {
            return word.parse().map(Self::Remote);
        }
        let file = folder.join(text);
        match fs::metadata(&file) {
            Ok(metadata) if metadata.is_file() => Ok(Self::File(resolve_folder(&file)?)),
            Ok(metadata) if metadata.is_dir() => Self::folder(&fs::canonicalize(file)?),
            Ok(_) => bail!("{word} is not a file"),
            Err(_) if Remote::is_bare_reference(&word) => word.parse().map(Self::Remote),
            Err(error) if error.kind() == io::ErrorKind::NotFound => unknown(&word),
            Err(error) => Err(error).with_context(|| format!("can't read {word}")),
        }
    }

    fn folder(folder: &Path) -> anyhow::Result<Self> {
        let shown = folder.display();
        if folder.join(VENDOR).is_dir() {
            return Err(anyhow!("{shown} is the project of a cubby plugin"))
                .hint("`cubby dev` builds and adds it");
        }
        let package = ServerPackage::in_folder(folder);
        Self::server(package.with_context(|| {
            format!("{shown} is a folder with no package.json, pyproject.toml or requirements.txt")
        })?)
    }

    fn server(package: ServerPackage) -> anyhow::Result<Self> {
        Ok(Self::Server(Server::of(package)?.into()))
    }

    pub fn file_name(&self) -> String {
        match self {
            Self::Bundled(name, _) => format!("{name}.wasm"),
            Self::File(path) => path.file_name().unwrap_or_default().display().to_string(),
            Self::Remote(remote) => remote.file_name(),
            Self::Server(server) => format!("{}.wasm", server.name()),
            Self::RemoteServer(server) => format!("{}.{REMOTE_EXTENSION}", server.name()),
        }
    }

    pub fn name(&self) -> anyhow::Result<PluginName> {
        PluginName::of_file(self.file_name().as_ref()).hint("choose a name with --as")
    }

    pub fn is_remote(&self) -> bool {
        match self {
            Self::Bundled(..) | Self::File(_) => false,
            Self::Remote(_) | Self::RemoteServer(_) => true,
            Self::Server(server) => !server.is_folder(),
        }
    }

    /// Whether `recorded` names this plugin too, perhaps in another version.
    pub fn is_same_plugin(&self, recorded: &str, home: &Home) -> bool {
        match (self, Self::recorded(recorded, home)) {
            (Self::Remote(one), Ok(Self::Remote(other))) => one.is_same_plugin(&other),
            (Self::Server(one), Ok(Self::Server(other))) => one.package.is_same(&other.package),
            (_, other) => other.is_ok_and(|other| other.to_string() == self.to_string()),
        }
    }

    /// Under another name it is a second copy, whose bare tool names would clash with the first's.
    pub fn is_stand_in(&self, name: &PluginName) -> bool {
        matches!(self, Self::Bundled(own, _) if *own == name.as_str() && STAND_INS.contains(own))
    }

    /// The arguments are those of [`FetchOptions`].
    pub async fn fetch(
        &self,
        digest: Option<&Digest>,
        wants_signature: bool,
        max_bytes: u64,
    ) -> anyhow::Result<Package> {
        match self {
            Self::Bundled(_, component) => Ok(Package {
                component: component.to_vec(),
                signature: None,
            }),
            Self::File(path) => Ok(Package {
                component: read(path, max_bytes)?,
                signature: signature_beside(path).filter(|_| wants_signature),
            }),
            Self::Server(_) => bail!("{self} is not a component: `cubby add` converts it"),
            Self::RemoteServer(_) => bail!("{self} is not a component, but a remote server"),
            Self::Remote(remote) => {
                let bar = progress::download(&remote.file_name());
                let progress = &|done, total: Option<u64>| {
                    bar.set_length(total.unwrap_or(done));
                    bar.set_position(done);
                };
                let options = FetchOptions {
                    digest,
                    wants_signature,
                    max_bytes,
                    progress,
                };
                remote.fetch(options).await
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
            Self::Remote(remote) => remote.fmt(f),
            Self::Server(server) => server.package.fmt(f),
            Self::RemoteServer(server) => server.url.fmt(f),
        }
    }
}

fn unknown(word: &str) -> anyhow::Result<Source> {
    let recipes = sources::recipes()?;
    let bundled = bundled::ALL.iter().map(|(name, _)| *name);
    let names = bundled.chain(recipes.iter().map(|recipe| &*recipe.name));
    let hint = match nearest(word, names) {
        Some(name) => format!("did you mean {name}?"),
        None => "write npm: or pypi: before a package's name, or try `cubby search`".to_owned(),
    };
    Err(anyhow!(
        "{word} is not a file, a bundled plugin or a recipe"
    ))
    .hint(hint)
}

/// Stops one byte past `limit`, which is enough for the catalog to refuse it.
pub fn read(file: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn signature_file(file: &Path) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(signature::SUFFIX);
    name.into()
}

fn signature_beside(file: &Path) -> Option<String> {
    let text = read(&signature_file(file), signature::MAX_BYTES as u64).ok()?;
    Some(String::from_utf8_lossy(&text).into_owned())
}

/// One spelling for a file, wherever the command is run. The file's own name stays, link or not.
fn resolve_folder(file: &Path) -> io::Result<PathBuf> {
    let file = path::absolute(file)?;
    match (file.parent(), file.file_name()) {
        (Some(folder), Some(name)) => Ok(fs::canonicalize(folder)?.join(name)),
        _ => Ok(file),
    }
}
