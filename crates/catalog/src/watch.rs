//! Follows the plugins folder and `cubby.toml`, without a timer while nothing happens.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use cubby_model::{Change, ListKind};
use cubby_platform::disk;
use cubby_store::Notice;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::time::{Instant, sleep, timeout_at};

use super::folder::Folder;
use super::{Catalog, project};

/// A copy or a save is many events. The folder is read once they pause for this long...
const QUIET: Duration = Duration::from_millis(50);
/// ...or have gone on for this long.
const PATIENCE: Duration = Duration::from_millis(400);
/// How often the folder is read where the system can't report changes, or a read has failed.
const POLL: Duration = Duration::from_millis(500);

pub(super) async fn follow(catalog: Arc<Catalog>) {
    let home = &catalog.home;
    for folder in home
        .config_file
        .parent()
        .into_iter()
        .chain([&*home.plugins])
    {
        // Only a folder that exists can be watched. A home that can't be written is still served.
        let _ = fs::create_dir_all(folder);
    }
    if let Some(project) = &catalog.selection.project {
        let _ = disk::create_private_dir(&project.home().plugins);
    }
    let mut watch = Watch::new(&catalog);
    loop {
        // Watched before it is read, so that no change falls between the two.
        watch = watch.and_then(|watch| watch.renewed(&catalog));
        reload(&catalog);
        let has_to_look_again = catalog.scanner.lock().has_to_look_again();
        match &watch {
            Ok(_) if has_to_look_again => sleep(POLL).await,
            Ok(_) => next_change(&catalog).await,
            Err(error) => {
                tracing::debug!("polling for changes, as the folder can't be watched: {error}");
                sleep(POLL).await;
            }
        }
    }
}

fn reload(catalog: &Arc<Catalog>) {
    let relist = std::mem::take(&mut *catalog.relist.lock());
    let mut scanner = catalog.scanner.lock();
    for (plugin, kind) in relist {
        match kind {
            ListKind::Tools | ListKind::Prompts => scanner.unsettle(&plugin),
            // These are never cached.
            ListKind::Resources => {
                catalog.announce(Change::List(kind));
                catalog.store.tell(Notice::ResourceList);
            }
        }
    }
    scanner.loads = true;
    scanner.refresh(catalog);
}

async fn next_change(catalog: &Catalog) {
    catalog.disturbed.notified().await;
    let deadline = Instant::now() + PATIENCE;
    let quiet_at = || deadline.min(Instant::now() + QUIET);
    while Instant::now() < deadline
        && timeout_at(quiet_at(), catalog.disturbed.notified())
            .await
            .is_ok()
    {}
}

struct Watch {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    /// The paths whose changes matter. For the plugins folder, those of what is in it do too.
    targets: Arc<ArcSwap<BTreeSet<PathBuf>>>,
}

impl Watch {
    fn new(catalog: &Arc<Catalog>) -> notify::Result<Self> {
        let targets = Arc::<ArcSwap<BTreeSet<PathBuf>>>::default();
        let (catalog, watched) = (catalog.clone(), targets.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let watched = watched.load();
            let matters = |path: &PathBuf| path.ancestors().take(2).any(|it| watched.contains(it));
            let is_noise = event.is_ok_and(|event| {
                !event.need_rescan() && (event.kind.is_access() || !event.paths.iter().any(matters))
            });
            if !is_noise {
                catalog.disturbed.notify_one();
            }
        })?;
        Ok(Self {
            watcher,
            folders: BTreeSet::new(),
            targets,
        })
    }

    /// Folders come and go, and links lead elsewhere, so this is done at every change.
    fn renewed(mut self, catalog: &Catalog) -> notify::Result<Self> {
        let home = &catalog.home;
        let mut targets = BTreeSet::from([home.plugins.clone(), home.config_file.clone()]);
        let links = Folder::read(home).unwrap_or_default().links;
        for link in links.into_iter().chain(targets.clone()) {
            targets.extend(disk::follow_links(&link));
        }
        let project = catalog.selection.project.as_ref();
        let project_plugins = project.map(|it| it.home().plugins);
        targets.extend(project.into_iter().flat_map(project::watched));
        targets.extend(project_plugins.clone());
        // Editors replace a file by another, so it is the folder around it that is watched.
        let mut folders: BTreeSet<_> = targets
            .iter()
            .filter_map(|it| it.parent())
            .map(Path::to_owned)
            .collect();
        folders.insert(home.plugins.clone());
        folders.extend(project_plugins);
        folders.retain(|folder| folder.is_dir());
        if folders.is_empty() {
            return Err(notify::Error::path_not_found());
        }
        self.targets.store(Arc::new(targets));

        for gone in self.folders.difference(&folders) {
            let _ = self.watcher.unwatch(gone);
        }
        for folder in &folders {
            self.watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { folders, ..self })
    }
}
