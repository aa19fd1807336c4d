//! `cubby allow`: adds grants to `cubby.toml`.

use anyhow::{Context, anyhow, ensure};
use cubby_config::{Config, ConfigEdit, Home, Origin, PluginConfig};
use cubby_convert::Key;
use cubby_model::{Access, CredentialForm, PluginName};

use super::add::Offer;
use super::ask::Consent;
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
    consent: Consent,
    #[command(flatten)]
    flags: GrantFlags,
    #[command(flatten)]
    secrets: SecretFlags,
    /// Sign in to HOST in the way that the plugin says it needs, with a key or an account
    #[arg(long = "credential", value_name = "HOST")]
    credentials: Vec<Origin>,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let (plugin, grants, secrets) = (
            self.plugin,
            self.flags.grants(),
            self.secrets.checked(&home)?,
        );
        if grants.is_empty() && secrets.is_empty() && self.credentials.is_empty() {
            return Err(anyhow!("nothing to grant"))
                .hint("give --read, --write, --workspace, --net, --secret, --credential, --env or --client");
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
        for origin in &self.credentials {
            sign_in(&mut draft, origin, &self.consent, &home).await?;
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

/// Meets the plugin's need to sign in to `origin`, as `add` offers to.
async fn sign_in(
    draft: &mut Draft,
    origin: &Origin,
    consent: &Consent,
    home: &Home,
) -> anyhow::Result<()> {
    let (name, catalog) = (draft.plugin.clone(), installed::open(home.clone())?);
    installed::require_enabled(&catalog.snapshot().config, &name)?;
    let plugin = installed::load_one(&catalog, &name).await;
    let plugin = plugin.with_context(|| format!("{name} does not load: `cubby list` says why"))?;
    let mut needs = plugin.listing.manifest.needs.iter();
    let found = needs.find_map(|need| match &need.access {
        Access::Credential(it) if it.net.parse().is_ok_and(|net: Origin| net == *origin) => {
            Some((need, &it.form))
        }
        _ => None,
    });
    let (need, form) = found
        .with_context(|| format!("{name} does not ask to sign in to {origin}"))
        .hint(format_args!(
            "`cubby inspect {name}` shows what it asks for"
        ))?;
    // The flag has said yes to the host. An account also has addresses that the plugin chose.
    let yes = consent.yes || !matches!(form, CredentialForm::Oauth(_));
    let granted = draft.grants.len();
    let mut offer = Offer {
        consent: &Consent { yes },
        is_fresh: false,
        draft,
    };
    offer.make(&[need])?;
    ensure!(draft.grants.len() > granted, "nothing was granted");
    Ok(())
}

fn recipe_keys(table: &PluginConfig, home: &Home) -> Vec<Key> {
    match table.source.as_ref().map(|it| Source::recorded(it, home)) {
        Some(Ok(Source::Server(server))) => server.recipe.map(|it| it.keys).unwrap_or_default(),
        _ => Vec::new(),
    }
}
