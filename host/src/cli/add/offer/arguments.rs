//! The paths and URLs among a server's arguments, and the grants that let it use them.

use std::path::{Path, PathBuf};

use anyhow::bail;
use cubby_config::{Grant, Origin, PathGrant};
use cubby_convert::{Folder, FolderAccess};

use super::Offer;
use crate::cli::draft::Draft;
use crate::cli::grant_flags::{self, JOURNAL_SUFFIX};
use crate::cli::{output, report, service_url, source};

pub struct Arguments {
    /// With each path in full, since a server has no working directory.
    pub words: Vec<String>,
    /// Each with the entry of a recipe that it answers.
    paths: Vec<(PathBuf, Option<Folder>)>,
    origins: Vec<Origin>,
}

impl Arguments {
    pub fn new(args: &[String], folders: &[Folder]) -> Self {
        let (mut words, mut paths, mut origins) = (Vec::<String>::new(), Vec::new(), Vec::new());
        let after = |flag: &str| {
            folders
                .iter()
                .find(|it| it.argument.as_deref() == Some(flag))
        };
        for arg in args {
            let (flag, value) = match arg.split_once('=') {
                Some((flag, value)) if arg.starts_with('-') => (Some(flag), value),
                _ => (None, &**arg),
            };
            let previous = words.last().map(String::as_str);
            let option = flag.or(previous.filter(|it| it.starts_with('-') && !it.contains('=')));
            let expected = option.and_then(after);
            let bare = after("").filter(|_| flag.is_none());
            let is_meant = expected.is_some() || (bare.is_some() && Path::new(value).is_dir());
            let Some(path) = path_in(value, is_meant) else {
                origins.extend(service_url::origin(value));
                words.push(arg.clone());
                continue;
            };
            words.push(format!(
                "{}{}",
                &arg[..arg.len() - value.len()],
                path.display()
            ));
            paths.push((path, expected.or(bare).cloned()));
        }
        if words.iter().any(|word| service_url::has_password(word)) {
            output::warn("an argument holds a password, which cubby.toml will show in plain text");
        }
        Self {
            words,
            paths,
            origins,
        }
    }

    pub fn has(&self, folder: &Folder) -> bool {
        self.paths.iter().any(|(_, it)| it.as_ref() == Some(folder))
    }

    /// Adds the answer to `folder`, and gives it as text.
    pub fn push(&mut self, folder: &Folder, path: PathBuf) -> String {
        let text = path.display().to_string();
        if let Some(flag) = &folder.argument {
            let words = [flag.clone(), text.clone()].into_iter();
            self.words.extend(words.filter(|word| !word.is_empty()));
        }
        self.paths.push((path, Some(folder.clone())));
        text
    }

    /// For all that `draft` says nothing of yet.
    pub fn grants(&self, draft: &Draft) -> Vec<Grant> {
        let paths = self.open_paths(draft).flat_map(|(path, folder)| {
            path_grants(path, folder.as_ref().map_or(least(path), |it| it.access))
        });
        let origins = self.origins.iter().filter(|it| !draft.reaches(it));
        let origins = origins.map(|origin| Grant::Net(origin.clone().into()));
        paths.chain(origins).collect()
    }

    /// A person who has granted reading is not asked for more.
    fn open_paths(
        &self,
        draft: &Draft,
    ) -> impl Iterator<Item = &(PathBuf, Option<Folder>)> + use<'_> {
        let held = draft.all_grants();
        self.paths.iter().filter(move |(path, _)| {
            !held.iter().any(|grant| {
                matches!(grant, Grant::Read(PathGrant::Path(it)) | Grant::Write(PathGrant::Path(it))
                    if path.starts_with(it))
            })
        })
    }
}

impl Offer<'_> {
    /// For a server with no recipe to say what it does with them.
    pub fn arguments(&mut self, args: &[String]) -> anyhow::Result<()> {
        if args.is_empty() {
            return Ok(());
        }
        let arguments = Arguments::new(args, &[]);
        for (path, _) in arguments.open_paths(self.draft) {
            let choices = match self.consent.yes {
                true => vec![least(path)],
                false => vec![FolderAccess::Write, FolderAccess::Read],
            };
            for access in choices {
                let grants = path_grants(path, access);
                if self.lets(&report::permission(&grants[0]))? {
                    self.draft.grants.extend(grants);
                    break;
                }
            }
        }
        for origin in arguments.origins {
            self.service(Some(origin))?;
        }
        self.draft.args = Some(arguments.words);
        Ok(())
    }
}

/// What a path can be for at the least: one that is not there yet can't be read.
fn least(path: &Path) -> FolderAccess {
    match path.exists() {
        true => FolderAccess::Read,
        false => FolderAccess::Write,
    }
}

pub fn verb(access: FolderAccess) -> &'static str {
    match access {
        FolderAccess::Read => "read",
        FolderAccess::Write => "read and change",
    }
}

/// SQLite writes a journal beside its database, and looks for one before it reads.
fn path_grants(path: &Path, access: FolderAccess) -> Vec<Grant> {
    let journal = is_database(path).then(|| format!("{}{JOURNAL_SUFFIX}", path.display()).into());
    let paths = [path.to_owned()].into_iter().chain(journal);
    let grant = match access {
        FolderAccess::Read => Grant::Read,
        FolderAccess::Write => Grant::Write,
    };
    paths.map(PathGrant::Path).map(grant).collect()
}

fn is_database(path: &Path) -> bool {
    const MAGIC: &[u8] = b"SQLite format 3";
    let extension = path.extension().unwrap_or_default().to_str();
    let has_magic = || source::read(path, MAGIC.len() as u64).is_ok_and(|it| it.starts_with(MAGIC));
    (matches!(extension, Some("db" | "sqlite" | "sqlite3")) && !path.is_dir())
        || (path.is_file() && has_magic())
}

/// Unless a path `is_meant` there, `stdio` stays a word though a folder has that name, and `/mcp`
/// stays part of a URL.
fn path_in(text: &str, is_meant: bool) -> Option<PathBuf> {
    if text.starts_with(['-', ':']) || text.contains("://") {
        return None;
    }
    let path = absolute(text).ok()?;
    let has_folder = |parent: &Path| parent.is_dir() && parent.parent().is_some();
    let is_path = match text.split('/').next() {
        _ if is_meant => true,
        Some("~" | "." | "..") => true,
        Some("") => has_folder(&path) || path.parent().is_some_and(has_folder),
        _ => is_database(&path) || (text.contains(['.', '/']) && path.exists()),
    };
    is_path.then_some(path)
}

pub fn absolute(text: &str) -> anyhow::Result<PathBuf> {
    match grant_flags::path(text)? {
        PathGrant::Path(path) => Ok(path),
        _ => bail!("a server is told one fixed path, so it can't be {text}"),
    }
}
