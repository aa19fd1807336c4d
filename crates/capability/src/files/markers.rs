//! Folders that are protected for what they are, whatever their name: git's, Python environments,
//! and other homes of cubby.
//!
//! Each is known by an entry, its marker, that no plugin can move or remove, so a folder that has
//! one can't be moved either. Nor can a plugin make a marker that other programs go by.

use std::iter;

use super::disk::{self, has_entry};
use super::error::{Denial, Intent};
use super::grants::Grant;
use super::names::fold;
use super::path;

const HOME_PARTS: [&str; 4] = ["data", "plugins", "cache", "cubby.toml"];

/// Why `path` is protected by a folder that is at most `levels` above it, and within `grant`.
pub fn denial(path: &str, intent: Intent, grant: &Grant, levels: usize) -> Option<Denial> {
    let mut steps = steps(path, grant).take(levels).map(path::split);
    if steps
        .clone()
        .any(|(folder, name)| is_part_of_home(folder, name))
    {
        return Some(Denial::Secret);
    }
    if path.len() > grant.path().len() && is_git_config_with_login(path) && !names_git_folder(grant)
    {
        return Some(Denial::Secret);
    }
    if !intent.writes() {
        return None;
    }
    let is_obeyed = steps
        .clone()
        .any(|(folder, name)| is_part_of_environment(folder, name))
        || (steps.any(|(folder, name)| belongs_to_git(folder, name, path))
            && !names_git_folder(grant));
    is_obeyed.then_some(Denial::Obeyed)
}

/// Whether a grant of the folder above `path` would still leave it protected.
pub fn protects_name(path: &str) -> bool {
    let (folder, name) = path::split(path);
    name == "HEAD" || is_part_of_home(folder, name) || is_part_of_environment(folder, name)
}

/// `path` and the folders above it, as far as they lie below `grant`.
fn steps<'a>(path: &'a str, grant: &Grant) -> impl Iterator<Item = &'a str> + Clone {
    let granted = grant.path().len();
    ancestors(path).take_while(move |step| step.len() > granted)
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> + Clone {
    iter::successors(Some(path), |path| Some(path::parent(path)))
}

/// `folded` is ASCII.
fn is_named(name: &str, folded: &str) -> bool {
    name.eq_ignore_ascii_case(folded) || (!name.is_ascii() && fold(name) == folded)
}

/// A remote's URL or an extra header can hold a token, as on most CI machines.
fn is_git_config_with_login(path: &str) -> bool {
    let (folder, name) = path::split(path);
    let has_login = |line: &str| {
        let after_scheme = line
            .split_once("https://")
            .or_else(|| line.split_once("http://"));
        let authority = after_scheme.and_then(|(_, rest)| rest.split('/').next());
        authority.is_some_and(|it| it.contains('@'))
            || line.contains("extraheader")
            || line.contains("password")
    };
    is_named(name, "config")
        && is_git_folder(folder, name)
        && disk::read_start(path)
            .is_some_and(|text| text.to_ascii_lowercase().lines().any(has_login))
}

fn is_part_of_home(folder: &str, name: &str) -> bool {
    const MARKERS: [&str; 2] = ["data/config.lock", "data/store.lock"];
    HOME_PARTS.iter().any(|part| is_named(name, part))
        && MARKERS.iter().any(|marker| has_entry(folder, marker))
}

/// Not all of the folder, which can be a project too.
fn is_part_of_environment(folder: &str, name: &str) -> bool {
    const MARKERS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
    matches!(&*fold(name), "bin" | "lib" | "lib64" | "etc")
        && MARKERS.iter().any(|marker| has_entry(folder, marker))
}

/// Whether the entry `name` of `folder`, on the way to `path`, is git's own or would make it a git folder.
fn belongs_to_git(folder: &str, name: &str, path: &str) -> bool {
    // A bare repository can hold its checkouts.
    let is_in_checkout = || {
        let mut below = ancestors(path).take_while(|step| step.len() > folder.len());
        below.any(|step| has_entry(step, ".git"))
    };
    name == "HEAD" || (is_git_folder(folder, name) && !is_in_checkout())
}

/// As git decides it, once `folder` has the entry `new` too.
fn is_git_folder(folder: &str, new: &str) -> bool {
    let new = fold(new);
    let has = |name: &str| name.eq_ignore_ascii_case(&new) || has_entry(folder, name);
    has("HEAD") && (has("commondir") || (has("objects") && has("refs")))
}

/// Whether the person chose to give a git folder, or something in one.
fn names_git_folder(grant: &Grant) -> bool {
    let mut folders = ancestors(grant.path()).take_while(|folder| *folder != "/");
    let is_git = |folder: &&str| path::split(folder).1 == ".git" || is_git_folder(folder, "");
    let nearest = folders.find(|folder| is_git(folder) || has_entry(folder, ".git"));
    !grant.is_workspace && nearest.as_ref().is_some_and(is_git)
}
