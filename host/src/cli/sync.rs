//! `cubby sync`: makes the plugins folder hold what `cubby.toml` records.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cubby_catalog::Catalog;
use cubby_config::{Config, ConfigEdit, Home, OwnSetting, PluginConfig, Secrets};
use cubby_model::{Digest, PluginName};
use cubby_sharing::lock::Locks;
use cubby_sharing::{pin, signature};

use super::ask::Consent;
use super::existing::ExistingPlugin;
use super::failure::{self, Hint};
use super::installed::{self, Folder};
use super::release::Release;
use super::server::{self, Server};
use super::source::Source;
use super::trial::Trial;
use super::{output, remote, report};

pub async fn run(consent: &Consent, home: Home) -> anyhow::Result<ExitCode> {
    let catalog = installed::open(home.clone())?;
    let config = catalog.snapshot().config.clone();
    let mut entries = Entry::all(&home, &config);
    for entry in &entries {
        output::print(entry.text())?;
    }
    if let Some(section) = own_destinations(&config) {
        output::print(section)?;
    }
    entries.retain(Entry::is_due);
    if entries.is_empty() {
        output::print("There is nothing to install.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let names = output::list(entries.iter().map(|entry| entry.name));
    let question = format!("Install {names}, with these grants?");
    ensure!(consent.confirm(&question)?, "nothing was installed");
    install_entries(&entries, &config, &catalog).await
}

/// Whether there is anything to install.
pub fn is_due(home: &Home) -> anyhow::Result<bool> {
    let config = installed::open(home.clone())?.snapshot().config.clone();
    Ok(Entry::all(home, &config).iter().any(Entry::is_due))
}

/// For settings that a person has just agreed to.
pub async fn install(catalog: &Arc<Catalog>) -> anyhow::Result<ExitCode> {
    let config = catalog.snapshot().config.clone();
    let mut entries = Entry::all(catalog.home(), &config);
    entries.retain(Entry::is_due);
    install_entries(&entries, &config, catalog).await
}

async fn install_entries(
    entries: &[Entry<'_>],
    config: &Config,
    catalog: &Arc<Catalog>,
) -> anyhow::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for entry in entries {
        let installed = entry.install(catalog).await;
        if let Err(error) = installed.with_context(|| format!("can't install {}", entry.name)) {
            code = failure::report(&error);
        }
    }
    installed::conclude(catalog).await;
    let home = catalog.home();
    let stored = Secrets::of(home).names()?;
    let mut unset = config.secrets();
    unset.retain(|it| !stored.contains(it));
    let commands = unset
        .iter()
        .map(|it| format!("{} set {it}", home.secret_command()));
    if let Some(section) = output::items("To give them what they lack, run", commands) {
        output::print(section)?;
    }
    Ok(code)
}

/// Where a plugin comes from, and what it holds.
pub fn section(title: &str, config: &PluginConfig) -> String {
    let pin = &config.pin;
    let reads = Vec::from_iter(config.reads.iter().map(String::as_str));
    let facts = [
        ("source", config.source.clone()),
        ("digest", pin.digest.as_ref().map(Digest::to_string)),
        ("args", report::quoted(&report::arguments(config))),
        ("reads", report::quoted(&reads)),
        ("prefix", config.prefix.as_ref().map(|it| format!("{it:?}"))),
    ];
    let keys = pin.keys.iter().map(|key| ("key", Some(key.to_string())));
    let facts = facts.into_iter().chain(keys);
    let facts = facts.filter_map(|(key, fact)| Some([key.to_owned(), fact?]));
    output::section(title, facts.chain(report::holdings(config)))
        .unwrap_or_else(|| title.to_owned())
}

/// The settings that hand data and secrets to a server, though they are no plugin's grants.
fn own_destinations(config: &Config) -> Option<String> {
    let settings = config.own_settings().into_iter();
    let rows = settings.filter_map(|(setting, values)| {
        let (address, what) = match setting {
            OwnSetting::StoreUrl => (setting.key(), "all stored state"),
            OwnSetting::Webhook => (setting.key(), "news of calls that wait"),
            OwnSetting::SignInClient => ("oauth.issuer", "the client in [accounts]"),
            OwnSetting::AccountsKey => return None,
        };
        Some([address.to_owned(), report::with_references(what, values)])
    });
    let title = "cubby itself sends to these addresses in cubby.toml";
    output::section(title, rows)
}

/// One plugin's table, and what the folder has for it.
struct Entry<'a> {
    name: &'a PluginName,
    existing: ExistingPlugin,
    is_in_place: bool,
}

impl<'a> Entry<'a> {
    fn all(home: &Home, config: &'a Config) -> Vec<Self> {
        let (folder, names) = (Folder::read(home), config.plugins.keys());
        Vec::from_iter(names.map(|name| Self::of(name, home, &folder, config)))
    }

    fn of(name: &'a PluginName, home: &Home, folder: &Folder, config: &Config) -> Self {
        let existing = ExistingPlugin::of(name, folder, config);
        let component = existing.component(home);
        Self {
            name,
            is_in_place: component.is_some_and(|it| existing.is_served(home, &it)),
            existing,
        }
    }

    fn is_due(&self) -> bool {
        let config = &self.existing.config;
        !self.is_in_place && config.source.is_some() && !config.is_disabled
    }

    fn text(&self) -> String {
        let (name, config) = (self.name, &self.existing.config);
        let title = match (self.is_due(), self.existing.files.is_empty()) {
            (true, true) => format!("{name} is to be installed"),
            (true, false) => format!("{name} is to replace its file, and keep its stored state"),
            _ if config.is_disabled => format!("{name} is disabled"),
            _ if self.is_in_place => format!("{name} is in place"),
            _ => format!("{name} is not in place, and has no source"),
        };
        section(&title, config)
    }

    async fn install(&self, catalog: &Arc<Catalog>) -> anyhow::Result<()> {
        let (name, home, config) = (self.name, catalog.home(), &self.existing.config);
        let source = Source::recorded(config.source.as_deref().unwrap_or_default(), home)?;
        let mut release = match &source {
            Source::Server(server) => self.convert(server, catalog).await?,
            _ => self.fetch(&source, catalog).await?,
        };
        release.source = None;

        let mut edit = ConfigEdit::begin(home)?;
        self.existing.ensure_unchanged(home, edit.config())?;
        match &config.pin.digest {
            Some(pinned) if *pinned != release.digest => {
                pin::substitute(home, pinned, &release.digest)?;
                let what = match config.remote {
                    Some(_) => "offers other tools now than those",
                    None => "is this cubby's own build, not the one",
                };
                output::note(format_args!("{name} {what} that cubby.toml records."));
            }
            _ => release.record(&mut edit)?,
        }
        self.existing.replace_with(&release, home, &mut edit)?;
        output::print(format_args!("Installed {}.", release.title()))
    }

    /// Only a bundled plugin, or a remote server with no `pin`, can have another digest than the recorded one.
    async fn fetch(&self, source: &Source, catalog: &Arc<Catalog>) -> anyhow::Result<Release> {
        let (name, pin) = (self.name, &self.existing.config.pin);
        let mut recorded = pin.signature.clone();
        recorded.take_if(|text| pin.digest.is_none() || !signature::claims_one_of(text, &pin.keys));
        let wants_signature = !pin.keys.is_empty() && recorded.is_none();
        let limit = catalog.snapshot().config.limits.plugin_size;
        let table = &*self.existing.config;
        let mut package = match &table.remote {
            Some(url) => remote::fetch(name, url, table.clone(), catalog).await?,
            None => {
                source
                    .fetch(pin.digest.as_ref(), wants_signature, limit)
                    .await?
            }
        };
        package.signature = recorded.or(package.signature);

        let found = Digest::of(&package.component);
        let differs = pin.digest.as_ref().is_some_and(|pinned| *pinned != found);
        let follows_server = table.remote.is_some() && !table.holds_changes;
        if differs && !follows_server && !matches!(source, Source::Bundled(..)) {
            return Err(anyhow!(
                "{source} now has {found}, not what cubby.toml records"
            ))
            .hint(format_args!(
                "to review and take that, run: cubby update {name}"
            ));
        }
        Release::check(
            name,
            Some(source),
            package,
            &pin.keys,
            self.trial(),
            catalog,
        )
        .await
    }

    async fn convert(&self, server: &Server, catalog: &Arc<Catalog>) -> anyhow::Result<Release> {
        let (name, home, config) = (self.name, catalog.home(), &self.existing.config);
        server::refuse_keys(&config.pin.keys)?;
        let download = match &config.pin.digest {
            Some(digest) => {
                let lock = Locks::of(home, name).read(digest).hint(format_args!(
                    "copy the folder `locks` along with cubby.toml, or take what its source has \
                     now with: cubby update {name}"
                ));
                server.locked(lock?, home).await?
            }
            None => server.latest(None, home).await?,
        };
        let build = download.build(config).await?;
        Release::converted(name, None, build, self.trial(), catalog).await
    }

    fn trial(&self) -> Trial<'_> {
        Trial::Agreed(self.existing.config.clone())
    }
}
