//! The one place that decides what a call may do with a real path.

use std::sync::Arc;

use cubby_config::Project;
use cubby_model::{Caller, Workspace};
use cubby_platform::disk::DRAFT_PREFIX;

use super::error::{Denial, Denied, Intent};
use super::grants::{Grant, NoWorkspace, ResolvedGrants, ResolvedPath, workspace_paths};
use super::link_targets::Target;
use super::names::{self, fold};
use super::own::OwnPaths;
use super::path::{self, within};
use super::{FileRules, Folder, markers};

/// A real path that the policy has let through. Files are opened by no other kind.
#[derive(Clone, Debug)]
pub struct CheckedPath(String);

impl CheckedPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A folder or link outside the grants, on the way to one. A guest may know that much of it and no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ancestor<'a> {
    Folder,
    Link(&'a str),
}

pub struct Policy {
    rules: Arc<FileRules>,
    grants: ResolvedGrants,
    own: OwnPaths,
    /// What the ways to grants lead through, folded.
    pins: Vec<String>,
    link_targets: Vec<Target>,
    read_only: bool,
    /// For a project's plugin, the project's path, folded.
    project: Option<String>,
}

impl Policy {
    pub fn new(
        rules: Arc<FileRules>,
        workspace: &Workspace,
        caller: Option<&Caller>,
        read_only: bool,
    ) -> Self {
        let mut grants = ResolvedGrants::resolve(&rules.grants, workspace, caller);
        let own = OwnPaths::resolve(&rules.own);
        let visited = grants.all.iter().flat_map(|grant| grant.route.visited());
        let pins = visited.map(fold).collect();
        grants
            .all
            .retain(|grant| forbidden(&own, &grant.folded).is_none());
        let mut link_targets = Vec::new();
        for grant in &grants.all {
            link_targets.extend_from_slice(&rules.link_targets.of(grant));
        }
        let project = rules.is_projects.then(|| {
            let roots = workspace_paths(workspace).unwrap_or_default();
            roots.first().map(|root| fold(root)).unwrap_or_default()
        });
        for grant in &mut grants.all {
            grant.is_workspace |= rules.is_projects;
        }
        Self {
            project,
            link_targets,
            rules,
            grants,
            own,
            pins,
            read_only,
        }
    }

    pub fn check(&self, path: String, intent: Intent) -> Result<CheckedPath, Denied> {
        self.check_levels(path, intent, usize::MAX)
    }

    /// As [`Self::check`], for an entry of a folder that has passed it with the same `intent`.
    pub fn check_entry(
        &self,
        folder: &CheckedPath,
        name: &str,
        intent: Intent,
    ) -> Result<CheckedPath, Denied> {
        self.check_levels(path::join(folder.as_str(), name), intent, 1)
    }

    /// Looks for markers in so many `levels` of the folders above `path`.
    fn check_levels(
        &self,
        path: String,
        intent: Intent,
        levels: usize,
    ) -> Result<CheckedPath, Denied> {
        let denial = match self.decide(&path, intent) {
            Ok(grant) => markers::denial(&path, intent, grant, levels),
            Err(denial) => Some(denial),
        };
        match denial {
            None => Ok(CheckedPath(path)),
            Some(denial) => Err(Denied::new(path, intent, denial)),
        }
    }

    /// The grant that lets `path` be used so, as far as its names tell. Touches no file.
    pub fn decide(&self, path: &str, intent: Intent) -> Result<&Grant, Denial> {
        let folded = fold(path);
        if let Some(denial) = forbidden(&self.own, &folded) {
            return Err(denial);
        }
        if intent.writes() && self.read_only {
            return Err(Denial::ReadOnlyCall);
        }
        if intent.writes() && path::names(&folded).any(|name| name == Project::FILE) {
            return Err(Denial::ProjectFile);
        }
        let covering = self
            .grants
            .all
            .iter()
            .filter(|grant| within(path, grant.path()));
        let widest = covering.clone().map(|grant| grant.folded.len()).min();
        if self
            .rules
            .hide()
            .covers(&folded, widest.unwrap_or(folded.len()))
        {
            return Err(Denial::Hidden);
        }
        let narrowest = covering.max_by_key(|grant| grant.path().len());
        let caller_folders = &self.grants.caller_folders;
        let reaches = |grant: &&Grant| {
            !caller_folders
                .iter()
                .any(|it| it.shields(&folded, &grant.folded))
        };
        let grant = narrowest.filter(reaches).ok_or(Denial::NotGranted)?;
        // The names in a grant's own path are ones that the user chose to give, unless a project did.
        let granted = grant.folded.len();
        let named = self.project.as_ref().map_or(granted, String::len);
        let is_linked_as = |denial| {
            let mut targets = self.link_targets.iter().filter(|it| it.denial == denial);
            targets.any(|target| target.path.len() > named && within(&folded, &target.path))
        };
        if names::has_secret(&folded, named) || is_linked_as(Denial::Secret) {
            return Err(Denial::Secret);
        }
        if !intent.writes() {
            return Ok(grant);
        }
        let is_narrower_read = |other: &Grant| {
            !other.writable && other.folded.len() > granted && within(&folded, &other.folded)
        };
        if names::has_obeyed(&folded, named) || is_linked_as(Denial::Obeyed) {
            Err(Denial::Obeyed)
        } else if !grant.writable || self.grants.all.iter().any(is_narrower_read) {
            Err(Denial::ReadOnlyGrant)
        } else {
            Ok(grant)
        }
    }

    pub fn is_projects(&self) -> bool {
        self.project.is_some()
    }

    pub fn is_outside_its_project(&self, path: &str) -> bool {
        (self.project.as_ref()).is_some_and(|project| !within(&fold(path), project))
    }

    pub fn is_visible(&self, path: &str) -> bool {
        self.check(path.to_owned(), Intent::Look).is_ok()
    }

    /// Whether changing what `path` is could change where a rule applies.
    pub fn is_pinned(&self, path: &str) -> bool {
        let folded = fold(path);
        let pins = [&self.pins, &self.own.visited, &self.rules.hide().links];
        pins.into_iter().flatten().any(|pin| within(pin, &folded))
    }

    pub fn is_link_target(&self, path: &str) -> bool {
        let folded = fold(path);
        self.link_targets.iter().any(|target| target.path == folded)
    }

    pub fn is_in_caller_folders(&self, path: &str) -> bool {
        let folded = fold(path);
        self.grants
            .caller_folders
            .iter()
            .any(|parent| parent.holds(&folded))
    }

    pub fn is_grant(&self, path: &str) -> bool {
        self.grants.all.iter().any(|grant| grant.path() == path)
    }

    pub fn ancestor(&self, path: &str) -> Option<Ancestor<'_>> {
        let routes = self.grants.all.iter().map(|grant| &grant.route);
        let mut links = routes.clone().flat_map(|route| &route.links);
        if let Some(link) = links.find(|link| link.path == path) {
            return Some(Ancestor::Link(&link.target));
        }
        let is_on_the_way = routes
            .flat_map(ResolvedPath::visited)
            .any(|stop| within(stop, path));
        (path == "/" || (is_on_the_way && !self.is_grant(path))).then_some(Ancestor::Folder)
    }

    pub fn folders(&self) -> Vec<Folder> {
        let mut folders = Vec::new();
        for path in self.grants.all.iter().map(Grant::path) {
            let folder = Folder {
                path: path.to_owned(),
                writable: self.decide(path, Intent::Write).is_ok(),
            };
            if self.is_visible(path) && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }

    pub fn no_workspace(&self) -> Option<NoWorkspace> {
        self.grants.no_workspace
    }
}

/// Why no grant at all gives this folded path.
fn forbidden(own: &OwnPaths, path: &str) -> Option<Denial> {
    if matches!(path::names(path).next(), Some("proc" | "sys" | "dev")) {
        Some(Denial::System)
    } else if own.ends.iter().any(|own| within(path, own)) || path.contains(DRAFT_PREFIX) {
        Some(Denial::Own)
    } else {
        None
    }
}
