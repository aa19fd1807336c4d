//! Notices when a project's sources change.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cubby_config::Home;
use cubby_platform::disk;
use globset::{Glob, GlobMatcher};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::timeout;

/// A save is many events. It is over once they pause for this long.
const QUIET: Duration = Duration::from_millis(100);

/// The names of what builds, editors and redirected output write.
const NOT_SOURCES: &str = "{.*,node_modules,__pycache__,*.egg-info,\
    *.lock,package-lock.json,*.o,*.wasm,*.log,nohup.out,*~,#*#}";

/// Only at the top of a project: `src/build` is source.
const OUTPUT: [&str; 3] = ["build", "dist", "target"];

pub struct Saves {
    _watcher: RecommendedWatcher,
    changed: Arc<Notify>,
}

impl Saves {
    /// Watches the folders that are there now, one by one: `node_modules` alone has thousands.
    pub fn watch(project: &Path, home: &Home) -> anyhow::Result<Self> {
        let project = fs::canonicalize(project)?;
        let sources = Arc::new(Sources::new(&project, home)?);
        let changed = Arc::new(Notify::new());
        let mut watcher = notify::recommended_watcher({
            let (sources, changed) = (sources.clone(), changed.clone());
            move |event: notify::Result<Event>| {
                if event.map_or(true, |event| sources.are_changed_by(&event)) {
                    changed.notify_one();
                }
            }
        })?;
        let mut folders = vec![project];
        while let Some(folder) = folders.pop() {
            let Ok(entries) = fs::read_dir(&folder) else {
                continue;
            };
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Err(_) if !folder.exists() => continue,
                watched => watched?,
            }
            let inner = entries
                .flatten()
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inner.map(|it| it.path()).filter(|it| sources.include(it)));
        }
        Ok(Self {
            _watcher: watcher,
            changed,
        })
    }

    /// Waits for a save, unless there has been one since the watch began.
    pub async fn next(self) {
        self.changed.notified().await;
        while timeout(QUIET, self.changed.notified()).await.is_ok() {}
    }
}

struct Sources {
    other_names: GlobMatcher,
    /// The output folders, and the home, which may lie in the project.
    other_paths: Vec<PathBuf>,
}

impl Sources {
    fn new(project: &Path, home: &Home) -> anyhow::Result<Self> {
        let paths = [&home.config_file, &home.plugins, &home.data, &home.cache];
        let real = paths.into_iter().flat_map(|path| disk::follow_links(path));
        Ok(Self {
            other_names: Glob::new(NOT_SOURCES)?.compile_matcher(),
            other_paths: real.chain(OUTPUT.map(|it| project.join(it))).collect(),
        })
    }

    fn are_changed_by(&self, event: &Event) -> bool {
        let names_one = || event.paths.iter().any(|path| self.include(path));
        event.need_rescan() || (!event.kind.is_access() && names_one())
    }

    fn include(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        // The tag marks cargo's target folder, under whatever name.
        !(self.other_names.is_match(name)
            || self.other_paths.iter().any(|other| other == path)
            || path.join("CACHEDIR.TAG").exists())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_build_an_editor_or_cubby_writes_is_no_source() {
        let folder = tempfile::tempdir().unwrap();
        let project = fs::canonicalize(folder.path()).unwrap();
        disk::write_atomically(&project.join("out/CACHEDIR.TAG"), b"").unwrap();
        let sources = Sources::new(&project, &Home::at(&project.join("home"))).unwrap();
        for path in ["src", "src/build", "Cargo.toml", "rates.csv", "Makefile"] {
            assert!(sources.include(&project.join(path)), "{path}");
        }
        let others = "dist out .venv Cargo.lock src/.lib.rs.swp a.c~ dev.log home/data";
        for path in others.split(' ') {
            assert!(!sources.include(&project.join(path)), "{path}");
        }
    }
}
