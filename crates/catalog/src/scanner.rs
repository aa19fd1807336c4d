//! Keeps the snapshot in step with the folder and with `cubby.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cubby_accounts::Accounts;
use cubby_backend::{LoadError, PluginGrants};
use cubby_config::{Config, ConfigError, Home, Limits};
use cubby_model::{Change, ListKind, Listing, PluginName};
use cubby_platform::disk::Stamp;
use cubby_support::{executor, memory};

use super::folder::{self, Folder};
use super::notifier::ChangeNotifier;
use super::program::Program;
use super::project::Overlay;
use super::record::{self, Key, LoadResult};
use super::revocation::Installed;
use super::served::prefixed;
use super::slot::{LoadState, Slot};
use super::snapshot::Settings;
use super::{Catalog, Failure, Plugin, Progress, Snapshot};

/// How long an editor may take between emptying a file and filling it again.
const SAVE_TIME: Duration = Duration::from_millis(20);
/// A snapshot costs time for every plugin in it, so load results that come this close share one.
const GATHER_TIME: Duration = Duration::from_millis(50);

pub(super) struct Scanner {
    settings: Settings,
    /// `cubby.toml` alone, without the project's tables.
    own_config: Arc<Config>,
    pub(super) overlay: Option<Overlay>,
    /// Replaced whenever every plugin has to be granted anew.
    limits: Arc<Limits>,
    /// The plugin files that are symlinks.
    links: Vec<PathBuf>,
    slots: BTreeMap<PluginName, Slot>,
    /// Files that have no slot, as they can't be named or read.
    unreadable: Vec<Failure>,
    /// Whether files without a cached load result are compiled.
    pub(super) loads: bool,
    /// Limits that to the plugins which could serve a name that starts so.
    pub(super) focus: String,
    /// Whether a timer will publish the load results that have come in.
    is_gathering: bool,
    is_folder_unread: bool,
    is_config_unread: bool,
}

impl Scanner {
    pub(super) fn new(settings: Settings, overlay: Option<Overlay>) -> Self {
        Self {
            limits: Arc::new(settings.config.limits.clone()),
            own_config: settings.config.clone(),
            settings,
            overlay,
            links: Vec::new(),
            slots: BTreeMap::new(),
            unreadable: Vec::new(),
            loads: false,
            focus: String::new(),
            is_gathering: false,
            is_folder_unread: false,
            is_config_unread: false,
        }
    }

    /// Looks at every file again, and publishes what has changed.
    pub(super) fn refresh(&mut self, catalog: &Arc<Catalog>) {
        self.read_settings(&catalog.home);
        memory::set_limit(self.limits.total_memory);
        catalog.sweeper.set_limit(self.limits.cache_size);
        let mut folder = Folder::read(&catalog.home);
        self.add_project(folder.as_mut().ok());
        let was_unread = std::mem::replace(&mut self.is_folder_unread, folder.is_err());
        match folder {
            Ok(folder) => self.scan(catalog, folder),
            Err(_) if was_unread => {}
            // That says nothing of what is in it, so the plugins stay.
            Err(error) => tracing::warn!("can't read {}: {error}", catalog.home.plugins.display()),
        }
        self.publish(catalog);
    }

    /// Whether something could not be read, as for want of descriptors. No event tells when it can.
    pub(super) fn has_to_look_again(&self) -> bool {
        self.is_folder_unread || self.is_config_unread
    }

    /// Has a plugin describe itself again.
    pub(super) fn unsettle(&mut self, name: &PluginName) {
        if let Some(slot) = self.slots.get_mut(name) {
            slot.unsettled = true;
        }
    }

    /// Serves `listing` in place of the cached one, if `notifier` is that of the plugin being served.
    pub(super) fn relist(
        &mut self,
        catalog: &Arc<Catalog>,
        name: &PluginName,
        notifier: &ChangeNotifier,
        listing: Listing,
    ) {
        let as_json = |listing: &Listing| serde_json::to_string(listing).ok();
        if let Some(plugin) = catalog.snapshot().plugins.get(name)
            && std::ptr::addr_eq(&*plugin.grants.announcer, notifier)
            && let Some(slot) = self.slots.get_mut(name)
            && let LoadState::Loaded(program) = &mut slot.state
            && as_json(&program.listing) != as_json(&listing)
        {
            *program = Arc::new(Program::new(program.file.clone(), Arc::new(listing)));
            // A remote server outlasts this process, and so does what it offers now.
            if plugin.config.remote.is_some() {
                let (digest, listing) = (program.file.digest.clone(), program.listing.clone());
                let load_result = LoadResult::Loaded { digest, listing };
                record::write(plugin.home(), name, slot.key.clone(), load_result);
            }
            self.publish(catalog);
        }
    }

    /// Takes the load result for a file, unless the file has changed since.
    pub(super) fn finish(
        &mut self,
        catalog: &Arc<Catalog>,
        name: &PluginName,
        key: &Key,
        load_result: LoadResult,
    ) {
        if let Some(slot) = self.slots.get_mut(name).filter(|slot| slot.key == *key) {
            slot.conclude(load_result);
            if slot.unsettled {
                catalog.disturbed.notify_one();
            }
            if self.slots.values().any(|slot| slot.job.is_some()) {
                return self.publish_soon(catalog);
            }
            // The code of a file with no load result would pass for that of no plugin.
            if !(self.slots.values()).any(|slot| matches!(slot.state, LoadState::Pending(_))) {
                let sweeper = catalog.sweeper.clone();
                drop(executor::unblock(move || sweeper.sweep()));
            }
            self.publish(catalog);
        }
    }

    fn publish_soon(&mut self, catalog: &Arc<Catalog>) {
        if std::mem::replace(&mut self.is_gathering, true) {
            return;
        }
        let catalog = Arc::downgrade(catalog);
        executor::handle().spawn(async move {
            tokio::time::sleep(GATHER_TIME).await;
            if let Some(catalog) = catalog.upgrade() {
                let mut scanner = catalog.scanner.lock();
                scanner.is_gathering = false;
                scanner.publish(&catalog);
            }
        });
    }

    fn is_in_focus(&self, name: &PluginName) -> bool {
        let prefix = prefixed(name, &self.settings.config.plugin(name), "");
        prefix.starts_with(&self.focus) || self.focus.starts_with(&prefix)
    }

    fn read_settings(&mut self, home: &Home) {
        let mut stamp = folder::stamp(&home.config_file).ok();
        if stamp == self.settings.stamp && !self.is_config_unread {
            return;
        }
        if stamp.is_none_or(|stamp| stamp.size == 0) {
            // Read half-way through a save, the file would lose its `approve` and `disable` lists.
            std::thread::sleep(SAVE_TIME);
            stamp = folder::stamp(&home.config_file).ok();
        }
        self.settings.stamp = stamp;
        let earlier_error = self.settings.error.take();
        let loaded = Config::load(home);
        self.is_config_unread = matches!(loaded, Err(ConfigError::Read { .. }));
        match loaded {
            Ok(config) if config == *self.own_config => {}
            Ok(config) => {
                if config.store != self.settings.config.store {
                    tracing::warn!("a change of store.url takes effect when cubby is restarted");
                }
                if config.limits != *self.limits {
                    self.limits = Arc::new(config.limits.clone());
                }
                self.own_config = Arc::new(config);
                // What held a file back may have been a setting, such as `memory`.
                for slot in self.slots.values_mut() {
                    slot.unsettled |=
                        matches!(slot.state, LoadState::Failed { may_pass: true, .. });
                }
            }
            Err(error) => {
                self.settings.error = Some(error.to_string());
                if self.settings.error != earlier_error {
                    tracing::warn!(
                        "cubby keeps its last good settings until this is mended: {error}"
                    );
                }
            }
        }
    }

    fn add_project(&mut self, folder: Option<&mut Folder>) {
        let earlier = self.settings.project.take();
        if let Some(overlay) = &mut self.overlay {
            let mut config = (*self.own_config).clone();
            self.settings.project = Some(Arc::new(overlay.lay_over(&mut config, folder)));
            if config != *self.settings.config {
                self.settings.config = Arc::new(config);
            }
        } else {
            self.settings.config = self.own_config.clone();
        }
        // Even where the folder can't be read, no file gets the table of another owner's plugin.
        let was_projects =
            |name: &PluginName| earlier.as_ref().is_some_and(|it| it.plugins.contains(name));
        (self.slots).retain(|name, _| was_projects(name) == self.settings.is_projects(name));
    }

    /// The project, if the plugin `name` belongs to it.
    fn overlay_of(&self, name: &PluginName) -> Option<&Overlay> {
        (self.overlay.as_ref()).filter(|_| self.settings.is_projects(name))
    }

    fn home_of<'a>(&'a self, catalog: &'a Catalog, name: &PluginName) -> &'a Arc<Home> {
        self.overlay_of(name).map_or(&catalog.home, |it| &it.home)
    }

    fn scan(&mut self, catalog: &Arc<Catalog>, folder: Folder) {
        if folder.links != self.links {
            self.links = folder.links;
            self.limits = Arc::new((*self.limits).clone());
        }
        let mut earlier = std::mem::take(&mut self.slots);
        self.unreadable.clear();
        let mut named: BTreeMap<PluginName, Vec<PathBuf>> = BTreeMap::new();
        for (file, name) in folder.files {
            match name {
                Ok(name) if self.settings.config.plugin(&name).is_disabled => {}
                Ok(name) if catalog.selection.includes(&name) => {
                    named.entry(name).or_default().push(file)
                }
                Ok(_) => {}
                Err(error) => self.unreadable.push(Failure {
                    file,
                    name: None,
                    reason: error.to_string(),
                }),
            }
        }

        for (name, mut files) in named {
            let stamp = self.stamp(&files);
            let file = files.swap_remove(0);
            let home = self.home_of(catalog, &name).clone();
            let key = match stamp {
                Ok(stamp) => Key::new(stamp, &self.settings.config.plugin(&name), &home),
                Err(error) => {
                    self.unreadable.push(Failure {
                        file,
                        name: Some(name),
                        reason: error.to_string(),
                    });
                    continue;
                }
            };
            let mut slot = match earlier.remove(&name) {
                Some(slot) if slot.is_for(&file, &key) => slot.rekeyed(key),
                _ => Slot::new(catalog, &home, &name, file, key),
            };
            if self.loads && slot.unsettled && self.is_in_focus(&name) {
                let grants = self.grants(catalog, &name, &slot.file);
                slot.load(catalog, Arc::new(grants));
            }
            self.slots.insert(name, slot);
        }
    }

    /// The stamp of the one file that has a name, if it is fit to be read.
    fn stamp(&self, files: &[PathBuf]) -> Result<Stamp, LoadError> {
        if let [first, second, ..] = files {
            let [first, second] =
                [first, second].map(|file| file.file_name().unwrap_or_default().display());
            return Err(LoadError::Rejected(format!(
                "{first} and {second} give the same name. Rename or delete one"
            )));
        }
        let stamp = folder::stamp(&files[0])
            .map_err(|error| LoadError::Transient(format!("its file can't be read: {error}")))?;
        folder::check_size(stamp.size, self.limits.plugin_size)?;
        Ok(stamp)
    }

    fn publish(&self, catalog: &Arc<Catalog>) {
        let old = catalog.snapshot();
        let mut plugins = BTreeMap::new();
        let mut failures = self.unreadable.clone();
        let mut progress = Progress::default();
        for (name, slot) in &self.slots {
            // A name can pass between the project and the person, but its plugin can't.
            let has_same_home =
                |it: &&Arc<Plugin>| Arc::ptr_eq(&it.grants.home, self.home_of(catalog, name));
            progress.busy += usize::from(slot.job.is_some());
            match &slot.state {
                LoadState::Pending(replaced) => {
                    progress.unknown += usize::from(self.is_in_focus(name));
                    // Grants made for the new file must not reach the old one.
                    let replaced = replaced.as_ref().filter(has_same_home);
                    let replaced = replaced.filter(|plugin| self.may_linger(plugin));
                    plugins.extend(replaced.map(|plugin| (name.clone(), plugin.clone())));
                }
                LoadState::Loaded(program) => {
                    let earlier = old.plugins.get(name).filter(has_same_home);
                    let plugin = match earlier.filter(|old| self.is_current(old)) {
                        Some(old) if Arc::ptr_eq(&old.program, program) => old.clone(),
                        Some(old) if old.program.file == program.file => {
                            Arc::new(old.relisted(program.clone()))
                        }
                        _ => {
                            let grants = Arc::new(self.grants(catalog, name, &slot.file));
                            Arc::new(Plugin::new(program.clone(), grants, &*catalog.loader))
                        }
                    };
                    plugins.insert(name.clone(), plugin);
                }
                LoadState::Failed { reason, .. } => failures.push(Failure {
                    file: slot.file.clone(),
                    name: Some(name.clone()),
                    reason: reason.clone(),
                }),
            }
        }

        let serves_the_same = Arc::ptr_eq(&old.config, &self.settings.config)
            && old
                .plugins
                .values()
                .map(Arc::as_ptr)
                .eq(plugins.values().map(Arc::as_ptr));
        let has_same_settings = old.config_stamp == self.settings.stamp
            && old.config_error == self.settings.error
            && old.project == self.settings.project;
        if !serves_the_same || old.failures != failures || !has_same_settings {
            let read_only = catalog.selection.read_only;
            let new = Arc::new(Snapshot::new(
                old.generation + 1,
                self.settings.clone(),
                plugins,
                failures,
                read_only,
            ));
            catalog.snapshot.store(new.clone());
            if !serves_the_same {
                announce(catalog, &old, &new);
            }
        }
        catalog.progress.send_replace(progress);
    }

    fn is_current(&self, plugin: &Plugin) -> bool {
        Arc::ptr_eq(&plugin.grants.limits, &self.limits)
            && plugin.config == self.settings.config.plugin(&plugin.name)
            && (plugin.grants.accounts.iter())
                .all(|all| all.is_current(self.config_of(&plugin.name)))
    }

    /// The file that has the table of `name`.
    fn config_of(&self, name: &PluginName) -> &Config {
        self.overlay_of(name)
            .map_or(&self.own_config, |it| &it.config)
    }

    /// Whether a plugin may serve until the load result for its next version is in.
    fn may_linger(&self, plugin: &Plugin) -> bool {
        let config = self.settings.config.plugin(&plugin.name);
        Arc::ptr_eq(&plugin.grants.limits, &self.limits)
            && plugin.config.is_same_but_for_version(&config)
    }

    /// What `cubby.toml` gives the plugin `name`, whose file is `file`.
    pub(super) fn grants(
        &self,
        catalog: &Arc<Catalog>,
        name: &PluginName,
        file: &Path,
    ) -> PluginGrants {
        let config = self.settings.config.plugin(name);
        let home = self.home_of(catalog, name);
        let store = self.overlay_of(name).map_or(&catalog.store, |it| &it.store);
        PluginGrants {
            plugin: name.clone(),
            limits: self.limits.clone(),
            home: home.clone(),
            read_only: catalog.selection.read_only,
            linked_plugins: self.links.clone(),
            accounts: Accounts::of(name, self.config_of(name), home, store),
            store: store.clone(),
            announcer: Box::new(ChangeNotifier::new(Arc::downgrade(catalog), name.clone())),
            installation: Box::new(Installed {
                catalog: Arc::downgrade(catalog),
                name: name.clone(),
                file: file.to_owned(),
                source: config.source.clone(),
            }),
            config,
        }
    }
}

fn announce(catalog: &Catalog, old: &Snapshot, new: &Snapshot) {
    let either = |has: fn(&Plugin) -> bool| {
        old.plugins
            .values()
            .chain(new.plugins.values())
            .any(|it| has(it))
    };
    catalog.announce(Change::List(ListKind::Tools));
    if either(|plugin| plugin.listing.has_resources) {
        catalog.announce(Change::List(ListKind::Resources));
    }
    if either(|plugin| !plugin.listing.prompts.is_empty()) {
        catalog.announce(Change::List(ListKind::Prompts));
    }
}
