//! `cubby sync` in a project: shows its file, and asks whether that may hold.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use cubby_config::{Config, Grant, Home, PluginConfig, Project, SecretName, Secrets};
use cubby_model::PluginName;
use cubby_platform::disk;
use cubby_sharing::previous::Archive;
use itertools::Itertools;

use crate::cli::ask::Consent;
use crate::cli::failure::Hint;
use crate::cli::source::Source;
use crate::cli::{installed, output, sync};

/// The person's own plugins come first, where any are missing.
pub async fn sync(consent: Consent, owner: Home) -> anyhow::Result<ExitCode> {
    let Some(project) = super::find(&owner) else {
        return sync::run(&consent, owner).await;
    };
    let own = match sync::is_due(&owner)? {
        true => sync::run(&consent, owner.clone()).await?,
        false => ExitCode::SUCCESS,
    };
    let shared = match project.read()? {
        Some(text) if !project.is_accepted(&text)? => {
            accept(&project, &text, &consent).await?;
            sync::install(&installed::open(project.home())?).await?
        }
        _ => sync::run(&consent, project.home()).await?,
    };
    super::warn(owner)?;
    Ok(if own == ExitCode::SUCCESS {
        shared
    } else {
        own
    })
}

/// It is `text` that is shown and accepted, whatever the file says by the time of the answer.
async fn accept(project: &Project, text: &str, consent: &Consent) -> anyhow::Result<()> {
    let (home, earlier) = (project.home(), project.accepted()?);
    let change = Change {
        // Content that this cubby no longer reads passes nothing on.
        old: Config::parse(earlier.as_deref().unwrap_or_default(), &home).unwrap_or_default(),
        new: Config::parse(text, &home)?,
        home: &home,
    };
    change.refuse_stored_secrets()?;
    let dropped = change.dropped();

    let news = earlier.as_ref().map_or("is new", |_| "has changed");
    let title = format!("{} {news}. It says", project.file().display());
    let lines = text.trim_start_matches('\u{feff}').lines();
    let lines = lines.map(|line| format!("| {}", line.replace('\t', " ")));
    let sections = [output::items(&title, lines)].into_iter().flatten();
    let plugins = change.new.plugins.iter();
    let plugins = plugins.map(|(name, table)| sync::section(name.as_str(), table));
    let erased = output::items("These are erased, with their stored state", &dropped);
    output::print(sections.chain(plugins).chain(erased).join("\n"))?;
    let question = format!(
        "Accept it for {}, and install its plugins with these grants?",
        project.folder.display()
    );
    ensure!(consent.confirm(&question)?, "nothing was accepted");

    let _lock = disk::lock(&home.config_lock())?;
    ensure!(
        project.accepted()? == earlier,
        "the project was changed meanwhile: try again"
    );
    change.refuse_stored_secrets()?;
    // First, so that after a crash no stranger has the file or the state of its namesake.
    for name in &dropped {
        (erase(name, &home).await).with_context(|| format!("can't erase {name}"))?;
    }
    Ok(project.accept(text)?)
}

async fn erase(name: &PluginName, home: &Home) -> anyhow::Result<()> {
    installed::delete(installed::Folder::read(home).files(name))?;
    Archive::of(home, name).erase()?;
    cubby_server::remote::forget(home, name)?;
    let store = cubby_store::open(home, &Config::default());
    Ok(store.erase(name.as_str()).await?)
}

/// From what was accepted before to what the file says now.
struct Change<'a> {
    old: Config,
    new: Config,
    home: &'a Home,
}

impl Change<'_> {
    /// The earlier table of `name`, if the new one is for the same plugin, in whichever version.
    fn continued(&self, name: &PluginName) -> Option<&PluginConfig> {
        let old = self.old.plugins.get(name)?;
        let (before, now) = (
            old.source.as_ref()?,
            self.new.plugins.get(name)?.source.as_ref()?,
        );
        let is_same = |source: Source| source.is_same_plugin(before, self.home);
        (before == now || Source::recorded(now, self.home).is_ok_and(is_same)).then_some(old)
    }

    /// The installed plugins that the file no longer names, or names another in place of.
    fn dropped(&self) -> BTreeSet<PluginName> {
        let mut names = cubby_catalog::names(self.home);
        names.retain(|name| self.continued(name).is_none());
        names
    }

    /// A secret was given for the uses that the file had then. Whoever changes the file, or puts
    /// another repository at its path, can't send it elsewhere.
    fn refuse_stored_secrets(&self) -> anyhow::Result<()> {
        let stored = Secrets::of(self.home).names()?;
        let mut taken = BTreeSet::<SecretName>::new();
        for (name, table) in &self.new.plugins {
            let old = self.continued(name);
            for grant in table.grants() {
                if !old.is_some_and(|old| is_as_before(&grant, old, table)) {
                    taken.extend(grant.secrets().filter(|it| stored.contains(it)).cloned());
                }
            }
        }
        let Some(first) = taken.first() else {
            return Ok(());
        };
        Err(anyhow!(
            "{} would use what you stored as {} in a new way, so nothing was accepted",
            self.home.config_file.display(),
            output::list(&taken)
        ))
        .hint(format_args!(
            "run `cubby project secret remove {first}`, sync again, and set it anew if you agree"
        ))
    }
}

fn is_as_before(grant: &Grant, old: &PluginConfig, new: &PluginConfig) -> bool {
    // A plugin that sees a value can send it wherever it may connect.
    let may_spread =
        matches!(grant, Grant::Env(..)) && !new.net.iter().all(|it| old.net.contains(it));
    old.grants().contains(grant) && !may_spread
}
