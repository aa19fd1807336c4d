//! `cubby set` and `cubby unset`: any key of a plugin's table.

use anyhow::ensure;
use cubby_config::{ConfigEdit, Home, KeyPath};
use cubby_model::PluginName;

use super::{installed, output, secret};

#[derive(clap::Args)]
pub struct SetArgs {
    plugin: PluginName,
    /// As in cubby.toml, such as timeout, env.UNITS or tools.search.rate
    key: KeyPath,
    /// Text, a TOML value, or the items of a list. Put `--` before one that starts with `-`
    #[arg(required = true, value_name = "VALUE")]
    words: Vec<String>,
    /// Add to the list, and keep what it has
    #[arg(long)]
    add: bool,
}

#[derive(clap::Args)]
pub struct UnsetArgs {
    plugin: PluginName,
    /// As in cubby.toml, such as timeout, env.UNITS or tools.search.rate
    key: KeyPath,
}

impl SetArgs {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let (plugin, key) = (&self.plugin, &self.key);
        // The value is not repeated, as it may be a password.
        change(&home, plugin, &format!("Set {key} for {plugin}."), |edit| {
            match self.add {
                true => edit.add_items(plugin, key, &self.words)?,
                false => edit.set_key(plugin, key, &self.words)?,
            }
            Ok(())
        })
    }
}

impl UnsetArgs {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let Self { plugin, key } = &self;
        change(
            &home,
            plugin,
            &format!("Unset {key} for {plugin}."),
            |edit| {
                ensure!(edit.unset_key(plugin, key)?, "{plugin} has no {key}");
                Ok(())
            },
        )
    }
}

/// Saves a change to the table of `plugin`, and says that it is `done` and what follows from it.
pub fn change(
    home: &Home,
    plugin: &PluginName,
    done: &str,
    change: impl FnOnce(&mut ConfigEdit<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut edit = ConfigEdit::begin(home)?;
    let before = edit.config().clone();
    if !before.plugins.contains_key(plugin) {
        installed::require(home, plugin)?;
    }
    change(&mut edit)?;
    edit.save()?;
    output::print(output::one_line(done))?;
    let exposure = installed::exposure(home, edit.config());
    if exposure != installed::exposure(home, &before) {
        exposure.into_iter().for_each(output::warn);
    }
    secret::note_unused(&before, home)
}
