//! `cubby allow`: adds grants to `cubby.toml`.

use anyhow::anyhow;
use cubby_config::{ConfigEdit, Home};
use cubby_model::PluginName;

use super::failure::Hint;
use super::grant_flags::{self, GrantFlags};
use super::{installed, output};

#[derive(clap::Args)]
pub struct Args {
    plugin: PluginName,
    #[command(flatten)]
    flags: GrantFlags,
}

impl Args {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let (plugin, grants) = (self.plugin, self.flags.grants());
        if grants.is_empty() {
            return Err(anyhow!("nothing to grant"))
                .hint("give --read, --write, --workspace, --net, --env or --client");
        }
        // Under the lock, so that no grant outlives a `remove` and waits for a stranger.
        let mut edit = ConfigEdit::begin(&home)?;
        installed::require(&home, &plugin)?;
        let exposure_before = installed::exposure(&home, edit.config());
        let mut report = Vec::new();
        for (grant, is_new) in grants.iter().zip(edit.grant_all(&plugin, &grants)?) {
            let holds = if is_new { "now" } else { "already" };
            report.push(output::one_line(&format!(
                "{plugin} {holds} holds: {grant}"
            )));
        }
        edit.save()?;
        output::print(report.join("\n"))?;
        grant_flags::warn_of_missing_paths(&grants);
        let exposure = installed::exposure(&home, edit.config());
        if exposure != exposure_before {
            exposure.into_iter().for_each(output::warn);
        }
        Ok(())
    }
}
