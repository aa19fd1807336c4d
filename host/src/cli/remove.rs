//! `cubby remove`: deletes a plugin, and all that a stranger of its name could inherit.

use anyhow::{Context, ensure};
use cubby_config::{Config, ConfigEdit, Home};
use cubby_model::PluginName;
use cubby_sharing::lock::Locks;
use cubby_sharing::previous::Archive;
use cubby_sharing::staged;
use cubby_store::Store;

use super::ask::Consent;
use super::{installed, output, secret};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "PLUGIN")]
    plugins: Vec<PluginName>,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        staged::recover(&home)?;
        let config = Config::load(&home)?;
        let store = cubby_store::open(&home, &config);
        for plugin in &self.plugins {
            if store.has_entries(plugin.as_str()).await? {
                let question = format!("Remove {plugin} and erase its stored state for good?");
                ensure!(self.consent.confirm(&question)?, "nothing was removed");
            } else if !config.plugins.contains_key(plugin) {
                installed::require(&home, plugin)?;
            }
        }
        for plugin in &self.plugins {
            let removed = remove(plugin, &home, &*store).await;
            removed.with_context(|| format!("can't remove {plugin}"))?;
        }
        output::print(format_args!("Removed {}.", output::list(&self.plugins)))?;
        secret::note_unused(&config, &home)
    }
}

/// The file goes first and the table last. So the plugin never runs without its restrictions, and
/// if a step fails, the table is still there for another `cubby remove` to go by.
pub async fn remove(plugin: &PluginName, home: &Home, store: &dyn Store) -> anyhow::Result<()> {
    let mut edit = ConfigEdit::begin(home)?;
    installed::delete(installed::Folder::read(home).files(plugin))?;
    // The store may take long, and a file that is dropped in meanwhile must inherit no grant.
    edit.revoke_all(plugin, &edit.config().plugin(plugin).grants())?;
    edit.save()?;
    Archive::of(home, plugin).erase()?;
    Locks::of(home, plugin).prune(None)?;
    cubby_server::remote::forget(home, plugin)?;
    store.erase(plugin.as_str()).await?;
    edit.forget(plugin)?;
    Ok(edit.save()?)
}
