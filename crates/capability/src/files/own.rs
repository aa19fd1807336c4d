//! cubby's own files and folders, which no grant gives. Where they really lie is found anew for
//! each call, as a link on the way may have changed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use cubby_config::Home;

use super::grants::Route;
use super::names::fold;
use super::{path, sys};

#[derive(Debug, Default)]
pub struct OwnPaths {
    written: Vec<PathBuf>,
    tour: OnceLock<Option<Tour>>,
}

/// Real paths, folded.
#[derive(Debug)]
pub struct Own {
    pub ends: Vec<String>,
    /// What the ways to them lead through.
    pub stops: Vec<String>,
}

/// One path that leads through them all, so that one question to the system tells that none has a link.
#[derive(Debug)]
struct Tour {
    path: String,
    if_straight: Arc<Own>,
}

impl OwnPaths {
    pub fn of(home: &Home) -> Self {
        let written = [&home.plugins, &home.data, &home.cache, &home.config_file];
        Self {
            written: written.map(PathBuf::clone).into(),
            tour: OnceLock::new(),
        }
    }

    pub fn add_link(&mut self, link: &Path) {
        self.written.push(link.to_owned());
        self.tour = None.into();
    }

    pub fn resolve(&self) -> Arc<Own> {
        match self.tour.get_or_init(|| Tour::through(&self.written)) {
            Some(tour) if sys::exists_without_links(&tour.path) => tour.if_straight.clone(),
            _ => Own::at(self.written.iter().filter_map(Route::to)),
        }
    }
}

impl Tour {
    /// All but the last are folders.
    fn through(written: &[PathBuf]) -> Option<Self> {
        let is_plain = |path: &&str| Path::new(path).is_absolute() && !path::climbs(path);
        let places = written.iter().map(|path| path.to_str().filter(is_plain));
        let places: Vec<_> = places.collect::<Option<_>>()?;
        let (last, others) = places.split_last()?;
        let there_and_back =
            |place: &&str| [*place, &"/..".repeat(path::names(place).count())].concat();
        Some(Self {
            path: String::from_iter(others.iter().map(there_and_back)) + last,
            if_straight: Own::at(places.iter().map(|place| Route::straight(place))),
        })
    }
}

impl Own {
    fn at(routes: impl Iterator<Item = Route>) -> Arc<Self> {
        static BINARY: LazyLock<Option<Route>> = LazyLock::new(|| {
            let binary = std::env::current_exe().ok()?;
            // How Linux names a running binary that an update has replaced.
            Route::to(binary.to_string_lossy().trim_end_matches(" (deleted)"))
        });

        let routes = Vec::from_iter(routes.chain(BINARY.clone()));
        Arc::new(Self {
            ends: routes.iter().map(|route| fold(&route.end)).collect(),
            stops: routes.iter().flat_map(Route::stops).map(fold).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn whatever_becomes_a_link_is_followed_at_the_next_call() {
        for moved in ["", "/plugins", "/data", "/cache", "/cubby.toml"] {
            let temp = tempfile::tempdir().unwrap();
            let root = temp.path().canonicalize().unwrap().display().to_string();
            let home = Home::at(Path::new(&format!("{root}/home")));
            for folder in [&home.plugins, &home.data, &home.cache] {
                fs::create_dir_all(folder).unwrap();
            }
            fs::write(&home.config_file, "").unwrap();
            let own = OwnPaths::of(&home);
            let (old, new) = (format!("{root}/home{moved}"), format!("{root}/elsewhere"));
            let has = |place: &str| {
                let is_there = |end: &String| path::within(end, &fold(place));
                own.resolve().ends.iter().any(is_there)
            };
            assert!(has(&old) && !has(&new), "{moved}");

            fs::rename(&old, &new).unwrap();
            symlink(&new, &old).unwrap();
            assert!(has(&new) && !has(&old), "{moved}");
        }
    }
}
