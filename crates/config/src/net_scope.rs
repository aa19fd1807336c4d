//! The part of a `net` entry that narrows it to some requests: methods, and the start of a path.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use super::InvalidNetRule;

/// The default is every request.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope {
    /// In capitals. None stands for all.
    pub(super) methods: BTreeSet<String>,
    /// Empty, or whole segments with no `/` at the end.
    pub(super) path: String,
}

/// What a request asks of its origin.
#[derive(Clone, Copy, Debug)]
pub struct RequestLine<'a> {
    pub method: &'a str,
    pub path: &'a str,
}

/// Whether HTTP promises that a request with this method changes nothing.
pub fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
}

impl Scope {
    /// `methods` has commas between them.
    pub(super) fn parse(methods: &str, path: &str) -> Result<Self, InvalidNetRule> {
        let methods = methods.split([',', ' ']).filter(|it| !it.is_empty());
        let methods = BTreeSet::from_iter(methods.map(str::to_ascii_uppercase));
        let is_word = |method: &String| method.bytes().all(|byte| byte.is_ascii_alphabetic());
        if !methods.iter().all(is_word) {
            return Err(InvalidNetRule::Method);
        }
        let is_allowed = |c: char| c.is_ascii_graphic() && !"?#*\\".contains(c);
        if !path.chars().all(is_allowed) || may_climb(path) {
            return Err(InvalidNetRule::Path);
        }
        let path = path.trim_end_matches('/').to_owned();
        Ok(Self { methods, path })
    }

    /// A call that only reads may use an unsafe method only where the entry names it.
    pub fn admits(&self, request: RequestLine<'_>, only_reads: bool) -> bool {
        self.has_method(request.method, only_reads) && self.has_path(request.path)
    }

    /// Whether this admits every request that `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let methods = match other.methods.is_empty() {
            true => self.methods.is_empty(),
            false => other.methods.iter().all(|it| self.has_method(it, true)),
        };
        methods && self.has_path(&other.path)
    }

    fn has_method(&self, method: &str, only_reads: bool) -> bool {
        match self.methods.is_empty() {
            true => !only_reads || is_safe_method(method),
            false => self.methods.contains(method),
        }
    }

    fn has_path(&self, path: &str) -> bool {
        let is_below = |rest: &str| (rest.is_empty() || rest.starts_with('/')) && !may_climb(rest);
        self.path.is_empty() || path.strip_prefix(&self.path).is_some_and(is_below)
    }
}

/// Whether any server could read a `..` in `path`. They differ in how often they decode it, in
/// whether `\` divides it, and in what they drop from a segment.
fn may_climb(path: &str) -> bool {
    const MAX_DECODINGS: usize = 4;
    let mut path = path.to_owned();
    for _ in 0..MAX_DECODINGS {
        let decoded = percent_decode_str(&path).decode_utf8_lossy();
        if decoded == path {
            let is_dropped = |c: char| c.is_whitespace() || c.is_control();
            let mut parts = path.split(['/', '\\', ';', '?', '#']);
            return parts.any(|part| part.replace(is_dropped, "") == "..");
        }
        path = decoded.into_owned();
    }
    true
}
