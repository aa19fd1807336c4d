//! A list of protected names. Each word of its text is a rule, and a line that starts with `#` is a comment.
//!
//! | word | stands for |
//! |---|---|
//! | `name`, `start*end` | an entry with such a name, and all that is in it |
//! | `folder/name` | the same, but only in a folder of that name |
//! | `!name`, `!folder/name` | an exception to the above |
//! | `!name/folder/` | leaves what is in `folder` to its own names, though `name` is listed |
//!
//! Compiling these as globs would take longer than starting the server.

use std::{array, mem};

use crate::files::path;

pub struct List {
    /// By the first byte of their names, or by the last if they start with `*`.
    by_first: [Vec<Pattern>; 256],
    by_last: [Vec<Pattern>; 256],
    exceptions: Vec<Pattern>,
    open_folders: Vec<(&'static str, &'static str)>,
}

struct Pattern {
    folder: Option<&'static str>,
    start: &'static str,
    /// What follows the `*`, if there is one.
    end: Option<&'static str>,
}

impl List {
    pub fn parse(text: &'static str) -> Self {
        let mut list = Self {
            by_first: array::from_fn(|_| Vec::new()),
            by_last: array::from_fn(|_| Vec::new()),
            exceptions: Vec::new(),
            open_folders: Vec::new(),
        };
        words(text).for_each(|word| list.add(word));
        list
    }

    fn add(&mut self, word: &'static str) {
        if let Some(exception) = word.strip_prefix('!') {
            match exception.strip_suffix('/') {
                Some(folders) => self.open_folders.extend(folders.split_once('/')),
                None => self.exceptions.push(Pattern::parse(exception)),
            }
            return;
        }
        let pattern = Pattern::parse(word);
        let bucket = match pattern.start.bytes().next() {
            Some(first) => &mut self.by_first[usize::from(first)],
            None => &mut self.by_last[usize::from(word.as_bytes()[word.len() - 1])],
        };
        bucket.push(pattern);
    }

    /// Whether any name of a folded path, past its first `start` bytes, is listed.
    pub fn covers(&self, path: &str, start: usize) -> bool {
        let (above, below) = path.split_at(start);
        let mut folder = path::split(above).1;
        path::names(below).enumerate().any(|(index, name)| {
            let is_open = || {
                let mut ahead = path::names(below).skip(index + 1);
                let (next, entry) = (ahead.next(), ahead.next());
                entry.is_some()
                    && next.is_some_and(|next| self.open_folders.contains(&(name, next)))
            };
            self.matches(mem::replace(&mut folder, name), name) && !is_open()
        })
    }

    /// Both names are folded.
    fn matches(&self, folder: &str, name: &str) -> bool {
        let (Some(first), Some(last)) = (name.bytes().next(), name.bytes().next_back()) else {
            return false;
        };
        let has_match = |all: &[Pattern]| all.iter().any(|it| it.matches(folder, name));
        (has_match(&self.by_first[usize::from(first)])
            || has_match(&self.by_last[usize::from(last)]))
            && !has_match(&self.exceptions)
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let rules = text.lines().filter(|line| !line.starts_with('#'));
    rules.flat_map(str::split_ascii_whitespace)
}

impl Pattern {
    fn parse(word: &'static str) -> Self {
        let (folder, name) = word
            .split_once('/')
            .map_or((None, word), |(folder, name)| (Some(folder), name));
        let (start, end) = name
            .split_once('*')
            .map_or((name, None), |(start, end)| (start, Some(end)));
        Self { folder, start, end }
    }

    fn matches(&self, folder: &str, name: &str) -> bool {
        let fits = match self.end {
            None => name == self.start,
            Some(end) => name
                .strip_prefix(self.start)
                .is_some_and(|rest| rest.ends_with(end)),
        };
        fits && self.folder.is_none_or(|own| own == folder)
    }
}
