//! `cubby account`: callers' own accounts at other services.

pub mod loopback;

use anyhow::{Context, anyhow, ensure};
use cubby_accounts::{Accounts, Status};
use cubby_config::{Config, Home};
use cubby_model::{Caller, PluginName};
use serde::Serialize;

use super::ask::Consent;
use super::failure::Hint;
use super::installed;
use super::output::{self, Format};
use super::remote::ClientFlags;
use super::remote::sign_in::SignIn;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Sign in to the service that a plugin uses, in a browser on this machine
    Connect {
        #[command(flatten)]
        whose: Whose,
        #[command(flatten)]
        client: ClientFlags,
        #[command(flatten)]
        consent: Consent,
    },
    /// Show who has connected which account
    List(Format),
    /// Forget an account's tokens, and have the service void them
    Disconnect(Whose),
}

#[derive(clap::Args)]
pub struct Whose {
    plugin: PluginName,
    /// Whose account it is: local, anonymous, token:NAME or user:SUBJECT
    #[arg(long, default_value = "local", value_parser = caller)]
    caller: String,
}

#[derive(Serialize)]
struct Entry {
    plugin: PluginName,
    net: String,
    caller: String,
    status: Status,
}

impl Action {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let mut config = Config::load(&home)?;
        if let Self::Connect {
            whose,
            client: flags,
            consent,
        } = &self
        {
            match &config.plugin(&whose.plugin).remote {
                Some(url) => {
                    let catalog = &installed::open(home.clone())?;
                    let sign_in = SignIn {
                        url,
                        flags,
                        consent,
                        catalog,
                    };
                    sign_in.update_account(&whose.plugin, &mut config).await?;
                }
                None => ensure!(
                    flags.client_id.is_none(),
                    "--client-id is for a remote server"
                ),
            }
        }
        let store = cubby_store::open(&home, &config);
        let find = |Whose { plugin, caller }: &Whose| {
            let Some(accounts) = Accounts::of(plugin, &config, &home, &store) else {
                installed::require(&home, plugin)?;
                return Err(anyhow!("{plugin} has no `account` in cubby.toml"))
                    .hint("if the plugin needs one, `cubby add` offers to set it up");
            };
            Ok((accounts.account(caller), accounts))
        };
        match self {
            Self::Connect {
                whose,
                client: flags,
                ..
            } => {
                let (account, accounts) = find(&whose)?;
                let connected = async {
                    let (client, port) =
                        (account.client().await?, flags.port.or(accounts.rule.port));
                    let tokens = loopback::sign_in(&client, &whose.plugin, port).await?;
                    anyhow::Ok(account.keep(tokens).await?)
                };
                connected.await.context("the account was not connected")?;
                output::print(format_args!("Connected the account for {}.", whose.plugin))?;
            }
            Self::List(format) => {
                let mut entries = Vec::new();
                for accounts in Accounts::all(&config, &home, &store) {
                    let mut callers = accounts.callers().await?;
                    if callers.is_empty() {
                        callers.push(Caller::Local.to_string());
                    }
                    for caller in callers {
                        let account = accounts.account(&caller);
                        entries.push(Entry {
                            plugin: accounts.plugin.clone(),
                            net: account.origin().to_string(),
                            status: account.status().await?,
                            caller,
                        });
                    }
                }
                let none = "No plugin has an `account` in cubby.toml.";
                let heading = ["PLUGIN", "SERVICE", "CALLER", "STATE"];
                format.print_all(&entries, none, heading, |it| {
                    [it.plugin.as_str(), &it.net, &it.caller, it.status.words()].map(String::from)
                })?;
            }
            Self::Disconnect(whose) => {
                output::print(find(&whose)?.0.disconnect().await?.sentence())?;
            }
        }
        Ok(())
    }
}

fn caller(text: &str) -> anyhow::Result<String> {
    match text.split_once(':') {
        None if matches!(text, "local" | "anonymous") => Ok(text.to_owned()),
        Some(("token" | "user", name)) if !name.is_empty() => Ok(text.to_owned()),
        _ => Err(anyhow!("use local, anonymous, token:NAME or user:SUBJECT")),
    }
}
