//! A depth-first walk of a folder, in the order of names. It follows no link, and so can't loop.

use std::ops::ControlFlow;

use cubby_sdk::{
    Explain, Result,
    files::{self, Entry, Kind, Listing},
};

use crate::{glob::Glob, paths};

/// Where a walk is.
pub struct Place<'a> {
    /// From the walk's root.
    pub path: &'a str,
    pub depth: usize,
    pub entry: Entry<'a>,
}

/// Visits a folder before its entries. Returns a line for each folder below `root` that could not be read.
pub fn walk(
    root: &str,
    excluded: &[Glob],
    max_depth: usize,
    visit: impl FnMut(Place) -> ControlFlow<()>,
) -> Result<Vec<String>> {
    let listing = files::list(root).explain(format_args!("Can't list {root}"))?;
    let mut path = paths::join(root, "");
    let mut walk = Walk {
        root_length: path.len(),
        excluded,
        max_depth,
        visit,
        problems: Vec::new(),
    };
    let _ = walk.descend(&listing, &mut path, 0);
    Ok(walk.problems)
}

struct Walk<'a, Visit> {
    root_length: usize,
    excluded: &'a [Glob],
    max_depth: usize,
    visit: Visit,
    problems: Vec<String>,
}

impl<Visit: FnMut(Place) -> ControlFlow<()>> Walk<'_, Visit> {
    /// `whole` is the absolute path of the folder that has `listing`. It ends in a slash.
    fn descend(&mut self, listing: &Listing, whole: &mut String, depth: usize) -> ControlFlow<()> {
        let folder = whole.len();
        for entry in listing.iter() {
            whole.truncate(folder);
            whole.push_str(entry.name);
            let path = &whole[self.root_length..];
            if self.excluded.iter().any(|glob| glob.matches(path)) {
                continue;
            }
            (self.visit)(Place { path, depth, entry })?;
            if entry.kind == Kind::Folder && depth < self.max_depth {
                whole.push('/');
                match files::list(whole) {
                    Ok(listing) => self.descend(&listing, whole, depth + 1)?,
                    Err(error) => {
                        let path = &whole[self.root_length..];
                        self.problems.push(format!("Can't list {path}: {error}"));
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}
