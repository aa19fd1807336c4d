//! Where cubby keeps its files.

use std::path::{self, Path, PathBuf};
use std::{env, io};

use cubby_platform::disk;
use etcetera::BaseStrategy;

use super::path::expand_tilde;
use super::{Grant, Project};

/// Absolute paths, none of which need exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    pub config_file: PathBuf,
    pub plugins: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
    /// There if this is the home of a project, and not a person's own.
    pub project: Option<Box<Project>>,
}

impl Home {
    /// `root`, else `CUBBY_HOME`, else the platform's folders. It touches no file.
    pub fn resolve(root: Option<PathBuf>) -> io::Result<Self> {
        let from_env = || env::var_os("CUBBY_HOME").filter(|root| !root.is_empty());
        let Some(root) = root.or_else(|| from_env().map(PathBuf::from)) else {
            return Self::of_platform();
        };
        // A client starts the server without a shell to expand `~`.
        let root = expand_tilde(&root).map_err(io::Error::other)?;
        Ok(Self::at(&path::absolute(root)?))
    }

    /// A home that lies wholly in `root`, which is absolute.
    pub fn at(root: &Path) -> Self {
        Self {
            config_file: root.join("cubby.toml"),
            plugins: root.join("plugins"),
            data: root.join("data"),
            cache: root.join("cache"),
            project: None,
        }
    }

    /// The one folder that holds everything, unless the platform's folders are used.
    pub fn root(&self) -> Option<&Path> {
        Some(self.config_folder()).filter(|root| *self == Self::at(root))
    }

    pub fn config_folder(&self) -> &Path {
        self.config_file.parent().unwrap_or(&self.config_file)
    }

    /// The person's own home, which for a project's is the one that it lies in.
    pub fn owner(&self) -> &Self {
        self.project.as_ref().map_or(self, |it| &it.owner)
    }

    /// The folder of converted servers' locks.
    pub fn locks(&self) -> PathBuf {
        let name = self.project.as_ref().map_or("locks", |_| Project::LOCKS);
        self.config_folder().join(name)
    }

    /// For what is cached by a plugin's name. The rest of the cache is shared with projects.
    pub fn named_cache(&self) -> PathBuf {
        match &self.project {
            Some(project) => project.cache(),
            None => self.cache.clone(),
        }
    }

    /// The command that manages this home's secrets.
    pub fn secret_command(&self) -> &'static str {
        match self.project {
            Some(_) => "cubby project secret",
            None => "cubby secret",
        }
    }

    /// `grants` as this home's file holds them.
    pub fn portable(&self, grants: Vec<Grant>) -> Vec<Grant> {
        match &self.project {
            Some(project) => (grants.into_iter().map(|it| project.portable_grant(it))).collect(),
            None => grants,
        }
    }

    /// Has git ignore the data and the cache, and lets another cubby know this for a home: see
    /// `capability/files/markers.rs`. Either matters where it lies inside a project.
    pub fn mark(&self) -> io::Result<()> {
        for folder in [&self.data, &self.cache] {
            let ignore = folder.join(".gitignore");
            if !ignore.try_exists()? {
                disk::open_private(&self.config_lock())?;
                disk::write_private(&ignore, b"*\n")?;
            }
        }
        Ok(())
    }

    /// `cubby.toml` itself is replaced at each save, so it can't carry a lock.
    pub fn config_lock(&self) -> PathBuf {
        self.data.join("config.lock")
    }

    fn of_platform() -> io::Result<Self> {
        let folders = etcetera::choose_base_strategy()
            .ok()
            .filter(|folders| folders.home_dir().is_absolute())
            .ok_or_else(|| io::Error::other("this user has no home folder: pass --home DIR"))?;
        let data = folders.data_dir().join("cubby");
        Ok(Self {
            config_file: folders.config_dir().join("cubby").join("cubby.toml"),
            plugins: data.join("plugins"),
            data: data.join("data"),
            cache: folders.cache_dir().join("cubby"),
            project: None,
        })
    }
}
