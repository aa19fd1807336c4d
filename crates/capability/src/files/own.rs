//! cubby's own files and folders, which no grant gives. Where they really lie is found anew for
//! each call, as a link on the way may have changed.

use std::path::PathBuf;
use std::sync::LazyLock;

use cubby_platform::process;

use super::grants::ResolvedPath;
use super::names::fold;

/// Real paths, folded.
pub struct OwnPaths {
    pub ends: Vec<String>,
    /// What the ways to them lead through.
    pub visited: Vec<String>,
}

impl OwnPaths {
    pub fn resolve(written: &[PathBuf]) -> Self {
        static BINARY: LazyLock<Option<ResolvedPath>> =
            LazyLock::new(|| ResolvedPath::of(process::installed_program().ok()?));

        let routes = Vec::from_iter(
            written
                .iter()
                .filter_map(ResolvedPath::of)
                .chain(BINARY.clone()),
        );
        Self {
            ends: routes.iter().map(|route| fold(&route.end)).collect(),
            visited: routes
                .iter()
                .flat_map(ResolvedPath::visited)
                .map(fold)
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use cubby_config::{FileGrants, Home};

    use super::*;
    use crate::files::{FileRules, path};

    #[test]
    fn whatever_becomes_a_link_is_followed_at_the_next_call() {
        for moved in ["", "/plugins", "/data", "/cache", "/cubby.toml"] {
            let temp = tempfile::tempdir().unwrap();
            let root = temp.path().canonicalize().unwrap().display().to_string();
            let home = Home::at(format!("{root}/home").as_ref());
            for folder in [&home.plugins, &home.data, &home.cache] {
                fs::create_dir_all(folder).unwrap();
            }
            fs::write(&home.config_file, "").unwrap();
            let own = FileRules::new(&FileGrants::default(), &home).own;
            let (old, new) = (format!("{root}/home{moved}"), format!("{root}/elsewhere"));
            let has = |place: &str| {
                let is_there = |end: &String| path::within(end, &fold(place));
                OwnPaths::resolve(&own).ends.iter().any(is_there)
            };
            assert!(has(&old) && !has(&new), "{moved}");

            fs::rename(&old, &new).unwrap();
            symlink(&new, &old).unwrap();
            assert!(has(&new) && !has(&old), "{moved}");
        }
    }
}
