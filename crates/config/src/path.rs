//! Paths as people write them.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::PathGrant;

pub(super) const WORKSPACE: &str = "${workspace}";
const SUBJECT: &str = "${subject}";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPath {
    #[error("{0:?} is not a path")]
    NotAPath(String),
    #[error("`{SUBJECT}` has to follow a plain folder, as in /srv/notes/{SUBJECT}")]
    Subject,
    #[error(
        "a path has no variables, except that its first part may be `~` or `{WORKSPACE}`, and its last `{SUBJECT}`"
    )]
    Variable,
    #[error("`..` can't follow `{WORKSPACE}`")]
    LeavesWorkspace,
    #[error("`~` stands only for your own home: write another user's in full")]
    OtherHome,
    #[error("`~` has no value here: set HOME, or write the path in full")]
    NoHome,
}

impl PathGrant {
    /// A relative path starts from `base`, which is absolute.
    pub fn parse(text: &str, base: &Path) -> Result<Self, InvalidPath> {
        Ok(Self::as_written(text)?.starting_from(base))
    }

    /// A relative path stays so, until [`Self::starting_from`].
    pub(super) fn as_written(text: &str) -> Result<Self, InvalidPath> {
        if text.is_empty() || text.contains('\0') {
            return Err(InvalidPath::NotAPath(text.to_owned()));
        }
        let path = Path::new(text);
        if let Some(parent) = path.parent().filter(|_| path.ends_with(SUBJECT)) {
            return match Self::as_written(&parent.to_string_lossy()) {
                Ok(Self::Path(parent)) => Ok(Self::Subject(parent)),
                _ => Err(InvalidPath::Subject),
            };
        }
        let in_workspace = path.strip_prefix(WORKSPACE).ok();
        let literal = in_workspace.unwrap_or(path).to_string_lossy();
        if literal.contains("${") || (in_workspace.is_none() && text.starts_with('$')) {
            return Err(InvalidPath::Variable);
        }
        match in_workspace {
            Some(rest) if rest.components().any(|part| part == Component::ParentDir) => {
                Err(InvalidPath::LeavesWorkspace)
            }
            Some(rest) => Ok(Self::Workspace(rest.to_owned())),
            None => expand_tilde(path).map(Self::Path),
        }
    }

    pub(super) fn starting_from(mut self, base: &Path) -> Self {
        if let Self::Path(path) | Self::Subject(path) = &mut self {
            *path = join(base, path);
        }
        self
    }

    /// All of the workspace.
    pub fn workspace() -> Self {
        Self::Workspace(PathBuf::new())
    }

    /// By the way that the two are written.
    pub fn lies_below(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path(inner), Self::Path(outer))
            | (Self::Workspace(inner), Self::Workspace(outer)) => {
                inner != outer && inner.starts_with(outer)
            }
            _ => false,
        }
    }
}

impl fmt::Display for PathGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Workspace(rest) if rest.as_os_str().is_empty() => f.write_str(WORKSPACE),
            Self::Workspace(rest) => write!(f, "{WORKSPACE}/{}", rest.display()),
            Self::Subject(parent) => parent.join(SUBJECT).display().fmt(f),
        }
    }
}

pub(super) fn join(base: &Path, path: &Path) -> PathBuf {
    base.join(path).components().collect()
}

pub(super) fn expand_tilde(path: &Path) -> Result<PathBuf, InvalidPath> {
    match path.strip_prefix("~") {
        Ok(rest) => Ok(user_home()?.join(rest)),
        Err(_) if path.to_string_lossy().starts_with('~') => Err(InvalidPath::OtherHome),
        Err(_) => Ok(path.to_owned()),
    }
}

pub(super) fn user_home() -> Result<PathBuf, InvalidPath> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    home.ok_or(InvalidPath::NoHome)
}
