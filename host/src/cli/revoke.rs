//! `cubby revoke`: takes grants out of `cubby.toml`.

use std::fs;

use anyhow::{Context, ensure};
use cubby_accounts::Accounts;
use cubby_config::{Config, ConfigEdit, Grant, Home, PathGrant};
use cubby_model::PluginName;

use super::failure::Hint;
use super::grant_flags::GrantFlags;
use super::secret_flag::SecretFlag;
use super::{installed, output, secret};

#[derive(clap::Args)]
#[command(
    mut_arg("read", |flag| flag.help("Take away the grant to read a folder or a file")),
    mut_arg("write", |flag| flag.help("Take away the grant to read and change a folder or a file")),
    mut_arg("workspace", |flag| flag.help("Take away every grant in the project that the client has open")),
    mut_arg("net", |flag| flag.help("Take away the grant to connect to a host")),
    mut_arg("env", |flag| flag.value_name("NAME").help("Take away a variable")),
    mut_arg("client", |flag| flag.help("Take away the use of the client's model (sampling) or folders (roots)"))
)]
pub struct Args {
    plugin: PluginName,
    #[command(flatten)]
    flags: GrantFlags,
    /// Take away the key that a variable stands for: at one host, or at all
    #[arg(long = "secret", value_name = "VAR[@HOST]")]
    secrets: Vec<SecretFlag>,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let (plugin, workspace) = (self.plugin, self.flags.workspace);
        let (mut named, mut secrets) = (home.portable(self.flags.grants()), self.secrets);
        let mut edit = ConfigEdit::begin(&home)?;
        if !edit.config().plugins.contains_key(&plugin) {
            installed::require(&home, &plugin)?;
        }
        let is_meant = |named: &Grant, held: &Grant| {
            is_same(named, held) || (workspace && is_in_workspace(named) && is_in_workspace(held))
        };
        let held = edit.config().plugin(&plugin).grants().into_iter();
        let (revoked, kept): (Vec<_>, Vec<_>) = held.partition(|held| {
            (named.is_empty() && secrets.is_empty())
                || named.iter().any(|named| is_meant(named, held))
                || secrets.iter().any(|secret| secret.names(held))
        });
        let before = edit.config().clone();
        edit.revoke_all(&plugin, &revoked)?;
        edit.save()?;
        drop(edit);

        // A wider grant that is kept may still cover what was revoked.
        let rest = if kept.is_empty() {
            format!("{plugin} holds no grants.")
        } else {
            format!("{plugin} still holds: {}", output::list(&kept))
        };
        if !revoked.is_empty() {
            output::print(format_args!("Revoked: {}", output::list(&revoked)))?;
        }
        output::print(rest)?;
        secret::note_unused(&before, &home)?;
        // Last, so that a store that is down holds up no revocation.
        if revoked.iter().any(|it| matches!(it, Grant::Account(_))) {
            erase_accounts(&plugin, &before, &home).await?;
        }
        named.retain(|named| !revoked.iter().any(|held| is_meant(named, held)));
        secrets.retain(|secret| !revoked.iter().any(|held| secret.names(held)));
        let secrets = secrets.iter().map(|it| format!("secret {}", it.variable()));
        let unheld = output::list(named.iter().map(Grant::to_string).chain(secrets));
        ensure!(unheld.is_empty(), "{plugin} had no such grant: {unheld}");
        Ok(())
    }
}

async fn erase_accounts(plugin: &PluginName, config: &Config, home: &Home) -> anyhow::Result<()> {
    let Some(accounts) = Accounts::of(plugin, config, home, &cubby_store::open(home, config))
    else {
        return Ok(());
    };
    (accounts.erase().await)
        .context("can't erase its accounts' tokens")
        .hint("`cubby remove` erases them, with the plugin and its state")
}

fn is_same(named: &Grant, held: &Grant) -> bool {
    use PathGrant::Path;
    match (named, held) {
        (Grant::Read(Path(a)), Grant::Read(Path(b)))
        | (Grant::Write(Path(a)), Grant::Write(Path(b))) => {
            a == b || fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
        }
        (Grant::Env(a, _), Grant::Env(b, _)) => a == b,
        _ => named == held,
    }
}

fn is_in_workspace(grant: &Grant) -> bool {
    matches!(
        grant,
        Grant::Read(PathGrant::Workspace(_)) | Grant::Write(PathGrant::Workspace(_))
    )
}
