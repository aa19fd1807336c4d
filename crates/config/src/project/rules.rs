//! What a project's file may not say, and how it spells the paths inside the project.

use std::path::{Component, Path, PathBuf};

use http::header::AUTHORIZATION;
use url::Url;

use super::Project;
use crate::path::WORKSPACE;
use crate::{Grant, PathGrant, PluginConfig, Template};

#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error(
        "`{0}` has a path that is absolute or has `..`, and a project's file can name only what is inside the project"
    )]
    Path(&'static str),
    #[error(
        "`{0}` has a secret written out, and a project's file is for others to read: write ${{secret:NAME}} in `credentials`, `account` or `env`"
    )]
    Secret(&'static str),
    #[error(
        "`{0}` uses ${{env:…}}, and a project can't have your variables: write the value, or ${{secret:NAME}}"
    )]
    Variable(&'static str),
    #[error("a project's plugin can't have `prefix`, with which it could pose as one of yours")]
    Prefix,
    #[error("a project's plugin can't have `tcp_ca`")]
    TcpCa,
}

/// Checks a table whose paths are still as they were written, and ties those to the project.
///
/// Each path becomes one below `${workspace}`, which no link can lead out of.
pub fn confine(mut table: PluginConfig, project: &Project) -> Result<PluginConfig, Forbidden> {
    if table.prefix.is_some() {
        return Err(Forbidden::Prefix);
    }
    if table.headers.contains_key(AUTHORIZATION) {
        return Err(Forbidden::Secret("headers"));
    }
    table.grants().iter().try_for_each(check_grant)?;
    if let Some(source) = &table.source {
        check_text("source", source)?;
        inside(source.as_ref()).ok_or(Forbidden::Path("source"))?;
    }
    if table.files.hide.iter().any(|glob| glob.starts_with('/')) {
        return Err(Forbidden::Path("hide"));
    }
    let files = &mut table.files;
    for (key, grants) in [("read", &mut files.read), ("write", &mut files.write)] {
        for grant in grants {
            let below = match &*grant {
                PathGrant::Path(path) | PathGrant::Workspace(path) => inside(path),
                PathGrant::Subject(_) => None,
            };
            *grant = PathGrant::Workspace(below.ok_or(Forbidden::Path(key))?);
        }
    }
    for arg in &mut table.args {
        check_text("args", split_option(arg).1)?;
        *arg = arg.replace(WORKSPACE, &project.folder.to_string_lossy());
    }
    Ok(table)
}

fn check_grant(grant: &Grant) -> Result<(), Forbidden> {
    let key = grant.key();
    if grant.values().any(|it| it.variables().next().is_some()) {
        return Err(Forbidden::Variable(key));
    }
    let secret = match grant {
        Grant::TcpCa(_) => return Err(Forbidden::TcpCa),
        Grant::Env(_, value) => return check_text(key, &value.literal().unwrap_or_default()),
        Grant::Credential(rule) => Some(&rule.value),
        Grant::Account(rule) => rule.client.secret.as_ref(),
        _ => None,
    };
    match secret.is_some_and(Template::is_literal) {
        true => Err(Forbidden::Secret(key)),
        false => Ok(()),
    }
}

fn check_text(key: &'static str, text: &str) -> Result<(), Forbidden> {
    if Path::new(text).has_root() || text.starts_with("~/") {
        Err(Forbidden::Path(key))
    } else if Url::parse(text).is_ok_and(|url| url.password().is_some()) {
        Err(Forbidden::Secret(key))
    } else {
        Ok(())
    }
}

/// `path` without its `.` parts, if it is relative and only goes down.
fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let name = |part| match part {
        Component::Normal(name) => Some(name),
        _ => None,
    };
    parts.map(name).collect()
}

/// Such as `--db=` and what follows it. The first part is empty for any other argument.
fn split_option(arg: &str) -> (&str, &str) {
    let option = arg.find('=').filter(|_| arg.starts_with('-'));
    arg.split_at(option.map_or(0, |at| at + 1))
}

/// What a person types is absolute by the time that it is saved. Whatever lies outside the project
/// stays so, for the reader to refuse.
impl Project {
    pub fn portable_grant(&self, grant: Grant) -> Grant {
        let portable = |grant: PathGrant| match &grant {
            PathGrant::Path(path) => self.below(path).unwrap_or(grant),
            _ => grant,
        };
        match grant {
            Grant::Read(path) => Grant::Read(portable(path)),
            Grant::Write(path) => Grant::Write(portable(path)),
            other => other,
        }
    }

    /// `text` is the value of `key`, or an item of it.
    pub(crate) fn portable_text(&self, key: &str, text: &str) -> String {
        let (option, value) = split_option(text);
        match (key, self.below(value.as_ref())) {
            ("source", Some(PathGrant::Workspace(path))) => format!("./{}", path.display()),
            ("args", Some(path)) => format!("{option}{path}"),
            _ => text.to_owned(),
        }
    }

    fn below(&self, path: &Path) -> Option<PathGrant> {
        inside(path.strip_prefix(&self.folder).ok()?).map(PathGrant::Workspace)
    }
}
