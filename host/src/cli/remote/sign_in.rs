//! Sets up the `account` with which people sign in to a remote server.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cubby_catalog::Catalog;
use cubby_config::{
    AccountRule, Config, ConfigEdit, Grant, OAuthClient, PluginConfig, RemoteUrl, Template,
};
use cubby_model::PluginName;
use cubby_server::remote::Challenge;
use cubby_server::remote::discovery::{self, AuthorizationServer};

use super::ClientFlags;
use crate::cli::account::loopback;
use crate::cli::ask::Consent;
use crate::cli::draft::{self, Draft, TakenNames};
use crate::cli::failure::Hint;
use crate::cli::output;

pub struct SignIn<'a> {
    pub url: &'a RemoteUrl,
    pub flags: &'a ClientFlags,
    pub consent: &'a Consent,
    pub catalog: &'a Arc<Catalog>,
}

impl SignIn<'_> {
    /// The server's challenge to a caller who has no account, if it has one.
    pub async fn challenge(&self, plugin: &PluginName, table: &PluginConfig) -> Option<Challenge> {
        let table = PluginConfig {
            account: None,
            ..table.clone()
        };
        let probed = super::fetch(plugin, self.url, table, self.catalog).await;
        probed.err()?.challenge
    }

    /// The plugin's account stays if the server still names its issuer. Any other goes in `draft`,
    /// once a person has seen where it leads.
    pub async fn account(
        &self,
        challenge: &Challenge,
        draft: &mut Draft,
    ) -> anyhow::Result<AccountRule> {
        let found = discovery::discover(self.url, challenge, self.catalog.home()).await;
        let held = draft
            .held
            .account
            .as_deref()
            .filter(|_| self.flags.client_id.is_none());
        let found = match (held, found) {
            // With no issuer, a person has written it.
            (Some(held), _) if held.service.issuer.is_none() => return Ok(held.clone()),
            (Some(held), Ok(found)) if held.service.issuer == found.service.issuer => {
                return Ok(held.clone());
            }
            (_, found) => found
                .context("the server wants a sign-in, which can't be set up")
                .hint("if it takes a key instead, give that with: cubby add URL --header 'Authorization: Bearer KEY'")?,
        };
        let (plugin, net) = (&draft.plugin, self.url.origin.clone());
        let service = output::one_line(&found.service.to_string());
        output::note(format_args!("{plugin} has you sign in to {net} {service}."));
        ensure!(
            self.consent.confirm("Sign in there?")?,
            "nothing was changed"
        );
        let port = loopback::listen(self.flags.port)
            .await?
            .local_addr()?
            .port();
        let rule = AccountRule {
            client: self.client(&found, port, draft).await?,
            port: self
                .flags
                .port
                .or(self.flags.client_id.is_none().then_some(port)),
            service: found.service,
            net,
        };
        draft.grants.push(Grant::Account(rule.clone().into()));
        draft.store_secrets()?;
        Ok(rule)
    }

    async fn client(
        &self,
        found: &AuthorizationServer,
        port: u16,
        draft: &mut Draft,
    ) -> anyhow::Result<OAuthClient> {
        if let Some(id) = &self.flags.client_id {
            return Ok(OAuthClient {
                id: id.parse()?,
                secret: self.flags.client_secret.as_ref().map(draft::reference),
                posts_secret: found.wants_secret_posted(),
            });
        }
        let (path, local) = (
            cubby_accounts::callback_path(&draft.plugin),
            loopback::redirect(&draft.plugin, port),
        );
        let registered = match found.registers_clients() {
            true => {
                let shared = self.catalog.snapshot().config.http.url.clone();
                let shared = shared.map(|url| format!("{url}{path}"));
                found
                    .register(&Vec::from_iter([local.clone()].into_iter().chain(shared)))
                    .await
            }
            false => Err(anyhow!("this service does not let cubby register itself")),
        };
        let other_way = match found.takes_client_documents {
            true => ". The URL of a client metadata document of yours will do as ID",
            false => "",
        };
        let registered = registered.hint(format_args!(
            "register a client there with the redirect {local}, and add the flags --client-id ID \
             --port {port}, and --client-secret SECRET if it has one{other_way}"
        ))?;
        let secret = registered.secret.map(|secret| {
            anyhow::Ok(draft.add_secret(draft.unused_name("client-secret")?, Some(secret)))
        });
        Ok(OAuthClient {
            id: Template::of_text(&registered.id),
            secret: secret.transpose()?,
            posts_secret: registered.posts_secret,
        })
    }

    /// For an installed server, which may have begun to ask for a sign-in, or have moved it elsewhere.
    pub async fn update_account(
        &self,
        plugin: &PluginName,
        config: &mut Config,
    ) -> anyhow::Result<()> {
        let (home, table) = (self.catalog.home(), config.plugin(plugin));
        let challenge = self.challenge(plugin, &table).await.unwrap_or_default();
        let mut draft = Draft::new(
            plugin,
            table.clone(),
            &TakenNames::read(config, home)?,
            home,
        );
        self.account(&challenge, &mut draft).await?;
        if draft.grants.is_empty() {
            return Ok(());
        }
        let mut edit = ConfigEdit::begin(home)?;
        ensure!(
            edit.config().plugin(plugin) == table,
            "{plugin} was changed meanwhile: try again"
        );
        draft.apply(&mut edit)?;
        draft.keep_secrets()?;
        edit.save()?;
        config.clone_from(edit.config());
        Ok(())
    }
}
