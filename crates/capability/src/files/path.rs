//! Absolute paths as text, which is how WASI gives them, and how one becomes a real path.

use super::error::{ErrorCode, Result};

/// Whether `path` is `base` or lies below it.
pub fn within(path: &str, base: &str) -> bool {
    path.strip_prefix(base)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || base == "/")
}

/// The folder and the name of `path`. The root is `.` in itself.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        None | Some(("", "")) => ("/", "."),
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
    }
}

pub fn parent(path: &str) -> &str {
    split(path).0
}

/// The names in `path`, `..` among them.
pub fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

pub fn climbs(path: &str) -> bool {
    names(path).any(|name| name == "..")
}

/// `relative`, which has no `..`, below `base`.
pub fn join(base: &str, relative: &str) -> String {
    let mut path = String::with_capacity(base.len() + 1 + relative.len());
    path.push_str(base);
    names(relative).for_each(|name| push(&mut path, name));
    path
}

fn push(path: &mut String, name: &str) {
    if !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(name);
}

fn pop(path: &mut String) {
    path.truncate(parent(path).len());
}

/// What [`resolve`] is told of one step on its way.
pub enum Step {
    /// Anything but a link, or nothing at all.
    Plain,
    Link(String),
    /// Not to be looked at, nor is anything below it.
    Closed,
}

/// The real path of `path`, taken from the real folder `base`. It need not exist.
///
/// All that is learnt of the disk comes through `look`. A way that meets a closed step ends
/// there or below, so that the outcome says nothing of what lies behind it.
pub fn resolve(
    base: &str,
    path: &str,
    follow_last: bool,
    mut look: impl FnMut(&str) -> Result<Step>,
) -> Result<String> {
    // Ends loops, and bounds the time that a maze of links can take.
    const MAX_STEPS: usize = 512;

    let mut real = base.to_owned();
    let mut ahead = Vec::new();
    let turn_to = |path: &str, real: &mut String, ahead: &mut Vec<String>| {
        if path.starts_with('/') {
            real.truncate(1);
        }
        ahead.extend(names(path).rev().map(str::to_owned));
    };
    turn_to(path, &mut real, &mut ahead);
    for _ in 0..MAX_STEPS {
        let Some(name) = ahead.pop() else {
            return Ok(real);
        };
        if name == ".." {
            pop(&mut real);
            continue;
        }
        push(&mut real, &name);
        if ahead.is_empty() && !follow_last {
            return Ok(real);
        }
        match look(&real)? {
            Step::Plain => {}
            Step::Link(target) => {
                pop(&mut real);
                turn_to(&target, &mut real, &mut ahead);
            }
            Step::Closed => {
                let below = ahead.iter().rev().take_while(|name| *name != "..");
                below.for_each(|name| push(&mut real, name));
                return Ok(real);
            }
        }
    }
    Err(ErrorCode::Loop.into())
}
