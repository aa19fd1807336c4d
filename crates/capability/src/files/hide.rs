//! A plugin's `hide` patterns.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::grants::ResolvedPath;
use super::names::fold;
use super::path;

/// Matches folded paths.
#[derive(Debug, Default)]
pub struct Hide {
    /// Patterns that start at the root.
    anchored: GlobSet,
    /// Patterns that match at any depth.
    floating: GlobSet,
    /// The links that anchored patterns lead through, folded. Removing one would undo its pattern.
    pub links: Vec<String>,
    /// Patterns that can't be compiled must not fail open.
    everything: bool,
}

impl Hide {
    pub fn new(patterns: &[String]) -> Self {
        Self::compile(patterns).unwrap_or_else(|error| {
            tracing::error!("hiding every file, as a `hide` pattern can't be used: {error}");
            Self {
                everything: true,
                ..Self::default()
            }
        })
    }

    fn compile(patterns: &[String]) -> Result<Self, globset::Error> {
        let glob = |pattern: &str| {
            GlobBuilder::new(&fold(pattern))
                .literal_separator(true)
                .build()
        };
        let (mut anchored, mut floating) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        let mut links = Vec::new();
        for pattern in patterns {
            if pattern.starts_with('/') {
                let pattern = on_real_path(&path::join("/", pattern), &mut links);
                anchored.add(glob(&pattern)?);
                anchored.add(glob(&path::join(&pattern, "**"))?);
            } else {
                floating.add(glob(&path::join("**", pattern))?);
            }
        }
        Ok(Self {
            anchored: anchored.build()?,
            floating: floating.build()?,
            links,
            everything: false,
        })
    }

    /// Whether `path` or a folder above it is hidden. A floating pattern counts only where its
    /// match ends past the first `start` bytes: hiding `build` must not hide a grant in `~/build`.
    pub fn covers(&self, path: &str, start: usize) -> bool {
        let mut ends = std::iter::successors(Some(path), |path| Some(path::parent(path)))
            .take_while(|path| path.len() > start);
        self.everything
            || (!self.anchored.is_empty() && self.anchored.is_match(path))
            || (!self.floating.is_empty() && ends.any(|path| self.floating.is_match(path)))
    }
}

/// Resolves the links in the part of `pattern` that has no wildcard.
fn on_real_path(pattern: &str, links: &mut Vec<String>) -> String {
    let literal = match pattern.find(['*', '?', '[', '{', '\\']) {
        Some(wildcard) => path::parent(&pattern[..=wildcard]),
        None => pattern,
    };
    let Some(route) = ResolvedPath::of(literal) else {
        return pattern.to_owned();
    };
    links.extend(route.links.iter().map(|link| fold(&link.path)));
    path::join(&globset::escape(&route.end), &pattern[literal.len()..])
}
