//! From grants as written to real paths. Done anew for each call, as links and workspaces change.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use cubby_config::{FileGrants, PathGrant};
use cubby_model::{Caller, Refusal, Workspace};

use super::caller_folders::CallerFolders;
use super::names::{self, fold};
use super::path::{self, Step, within};

/// Where a path that the user wrote leads, and by what way.
#[derive(Clone, Debug)]
pub struct ResolvedPath {
    pub end: String,
    pub links: Vec<Link>,
    /// The steps that are not links.
    steps: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub path: String,
    pub target: String,
}

impl ResolvedPath {
    /// None if the path's links go round in a circle.
    pub fn of(written: impl AsRef<Path>) -> Option<Self> {
        // A guest's paths are Unicode, so it reaches nothing at or below a name that is not.
        let written = written.as_ref().to_string_lossy();
        let (mut links, mut steps) = (Vec::new(), Vec::new());
        let look = |step: &str| match fs::read_link(step) {
            Ok(target) => {
                let target = target.to_string_lossy().into_owned();
                links.push(Link {
                    path: step.to_owned(),
                    target: target.clone(),
                });
                Ok(Step::Link(target))
            }
            Err(_) => {
                steps.push(step.to_owned());
                Ok(Step::Plain)
            }
        };
        let end = path::resolve("/", &written, true, look).ok()?;
        Some(Self { end, links, steps })
    }

    /// These, and the folders above them, are all that decides where the route ends.
    pub fn visited(&self) -> impl Iterator<Item = &str> {
        let links = self.links.iter().map(|link| &link.path);
        links
            .chain(&self.steps)
            .chain([&self.end])
            .map(|stop| &**stop)
    }
}

#[derive(Debug)]
pub struct Grant {
    pub route: ResolvedPath,
    pub folded: String,
    pub writable: bool,
    /// Whether no person has written its path: it is `${workspace}` itself, or a project's grant.
    pub is_workspace: bool,
}

impl Grant {
    pub fn path(&self) -> &str {
        &self.route.end
    }
}

#[derive(Debug, Default)]
pub struct ResolvedGrants {
    pub all: Vec<Grant>,
    pub caller_folders: Vec<CallerFolders>,
    /// Why a grant of `${workspace}` came to nothing, if one did.
    pub no_workspace: Option<NoWorkspace>,
}

impl ResolvedGrants {
    pub fn resolve(written: &FileGrants, workspace: &Workspace, caller: Option<&Caller>) -> Self {
        let mut grants = Self::default();
        let mut roots = None;
        let writes = written.write.iter().map(|grant| (grant, true));
        for (grant, writable) in writes.chain(written.read.iter().map(|grant| (grant, false))) {
            let routes = match grant {
                PathGrant::Path(path) => Vec::from_iter(ResolvedPath::of(path)),
                PathGrant::Subject(parent) => {
                    let (parent, own) = caller
                        .and_then(|it| CallerFolders::open(parent, it))
                        .unzip();
                    grants.caller_folders.extend(parent);
                    Vec::from_iter(own.flatten())
                }
                PathGrant::Workspace(below) => {
                    match roots.get_or_insert_with(|| workspace_roots(workspace)) {
                        Ok(roots) => roots.iter().filter_map(|root| root.part(below)).collect(),
                        Err(why) => {
                            grants.no_workspace = Some(*why);
                            continue;
                        }
                    }
                }
            };
            let is_workspace = *grant == PathGrant::workspace();
            for route in routes {
                // Writes come first, so a path that is granted both ways is writable.
                let same = grants.all.iter().find(|other| other.path() == route.end);
                grants.all.push(Grant {
                    writable: same.map_or(writable, |same| same.writable),
                    is_workspace: is_workspace && same.is_none_or(|same| same.is_workspace),
                    folded: fold(&route.end),
                    route,
                });
            }
        }
        grants
    }
}

/// Why `${workspace}` has no value.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NoWorkspace {
    #[error("a remote client's roots don't count")]
    Remote,
    #[error("the client has not given its roots")]
    Unasked,
    #[error("this client does not say which project is open")]
    Unknown { client: &'static str },
    #[error("the client has no folder open")]
    NoFolder,
    #[error("it is never /, the user's home or a folder above that")]
    TooWide,
    #[error("it is never a folder of secrets")]
    Secret,
}

impl NoWorkspace {
    /// The same whatever was tried, so that the model reads it once.
    pub fn refusal(self) -> Refusal {
        let action = format!("use its grant (${{workspace}} has no value: {self})");
        Refusal::never(action, self.remedy())
    }

    pub fn remedy(self) -> String {
        match self {
            Self::Unknown { client } => format!(
                "To settle it, the user can run this in the project's folder: cubby setup {client} --project"
            ),
            _ => "The user can open a project's folder, or grant a folder by its path.".to_owned(),
        }
    }
}

struct Root {
    written: PathBuf,
    route: ResolvedPath,
}

impl Root {
    /// `${workspace}/below`. A project is not trusted: a link in it must not turn this grant to
    /// somewhere outside, or to a protected name that the user did not write.
    fn part(&self, below: &Path) -> Option<ResolvedPath> {
        if below.as_os_str().is_empty() {
            return Some(self.route.clone());
        }
        let root = &self.route.end;
        let route = ResolvedPath::of(self.written.join(below))?;
        let (folded, start) = (fold(&route.end), fold(root).len());
        let is_as_written = route.end == path::join(root, &below.to_string_lossy());
        let is_ordinary =
            || !names::has_secret(&folded, start) && !names::has_obeyed(&folded, start);
        (is_as_written || (within(&route.end, root) && is_ordinary())).then_some(route)
    }
}

/// The real paths that `${workspace}` stands for, or why it has no value.
pub fn workspace_paths(workspace: &Workspace) -> Result<Vec<String>, NoWorkspace> {
    Ok(workspace_roots(workspace)?
        .into_iter()
        .map(|root| root.route.end)
        .collect())
}

fn workspace_roots(workspace: &Workspace) -> Result<Vec<Root>, NoWorkspace> {
    static USER_HOME: LazyLock<Option<String>> =
        LazyLock::new(|| Some(fold(&ResolvedPath::of(env::home_dir()?)?.end)));

    let candidates = match workspace {
        Workspace::None => return Err(NoWorkspace::Remote),
        Workspace::Unasked => return Err(NoWorkspace::Unasked),
        Workspace::Unknown { client } => return Err(NoWorkspace::Unknown { client }),
        Workspace::WorkingDirectory => Vec::from_iter(env::current_dir().ok()),
        Workspace::Roots(roots) => roots.to_vec(),
    };
    let mut why_none = NoWorkspace::NoFolder;
    let mut roots = Vec::new();
    for written in candidates.into_iter().filter(|root| root.is_absolute()) {
        let Some(route) = ResolvedPath::of(&written) else {
            continue;
        };
        let folded = fold(&route.end);
        if folded == "/" || USER_HOME.as_ref().is_some_and(|home| within(home, &folded)) {
            why_none = NoWorkspace::TooWide;
        } else if names::has_secret(&folded, 1) {
            why_none = NoWorkspace::Secret;
        } else {
            roots.push(Root { written, route });
        }
    }
    if roots.is_empty() {
        Err(why_none)
    } else {
        Ok(roots)
    }
}
