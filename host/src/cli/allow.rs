//! `cubby allow`: adds grants to `cubby.toml`.

use anyhow::anyhow;
use cubby_config::{Config, ConfigEdit, Home, PluginConfig};
use cubby_convert::Key;
use cubby_model::PluginName;

use super::draft::{Draft, TakenNames};
use super::failure::Hint;
use super::grant_flags::{self, GrantFlags};
use super::secret_flag::SecretFlags;
use super::source::Source;
use super::{installed, output, secret, server};

#[derive(clap::Args)]
pub struct Args {
    plugin: PluginName,
    #[command(flatten)]
    flags: GrantFlags,
    #[command(flatten)]
    secrets: SecretFlags,
}

impl Args {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let (plugin, grants, secrets) = (
            self.plugin,
            self.flags.grants(),
            self.secrets.checked(&home)?,
        );
        if grants.is_empty() && secrets.is_empty() {
            return Err(anyhow!("nothing to grant"))
                .hint("give --read, --write, --workspace, --net, --secret, --env or --client");
        }
        // Before the lock is taken, since a person may be slow to find a key.
        let before = Config::load(&home)?;
        installed::require(&home, &plugin)?;
        let taken = TakenNames::read(&before, &home)?;
        let mut draft = Draft::new(&plugin, before.plugin(&plugin), &taken, &home);
        draft.grants = grants;
        for flag in &secrets {
            draft.hide_key(flag, &recipe_keys(&draft.held, &home))?;
        }

        // Under the lock, so that no grant outlives a `remove` and waits for a stranger.
        let mut edit = ConfigEdit::begin(&home)?;
        installed::require(&home, &plugin)?;
        let exposure_before = installed::exposure(&home, edit.config());
        let mut report = Vec::new();
        for (grant, is_new) in draft.grants.iter().zip(draft.apply(&mut edit)?) {
            let holds = if is_new { "now" } else { "already" };
            report.push(output::one_line(&format!(
                "{plugin} {holds} holds: {grant}"
            )));
        }
        draft.keep_secrets()?;
        edit.save()?;
        let next_steps = draft.unset_secrets();
        report.extend(output::items("To give it what it lacks, run", next_steps));
        output::print(report.join("\n"))?;
        grant_flags::warn_of_missing_paths(&draft.grants);
        let table = edit.config().plugin(&plugin);
        let is_converted = installed::lock(&home, &plugin, &table).is_some();
        if is_converted && !server::starts_alike(&draft.held, &table) {
            output::note(format_args!(
                "{plugin} was converted with other variables, so it may start more slowly until \
                 you run: cubby update {plugin}"
            ));
        }
        secret::note_unused(&before, &home)?;
        let exposure = installed::exposure(&home, edit.config());
        if exposure != exposure_before {
            exposure.into_iter().for_each(output::warn);
        }
        Ok(())
    }
}

fn recipe_keys(table: &PluginConfig, home: &Home) -> Vec<Key> {
    match table.source.as_ref().map(|it| Source::recorded(it, home)) {
        Some(Ok(Source::Server(server))) => server.recipe.map(|it| it.keys).unwrap_or_default(),
        _ => Vec::new(),
    }
}
