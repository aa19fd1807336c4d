//! A remote server as a candidate: it is asked for its lists, after a sign-in if it wants one.

use std::sync::Arc;

use anyhow::{bail, ensure};
use cubby_accounts::Client;
use cubby_catalog::Catalog;
use cubby_config::{CredentialRule, Grant, Placement, PluginConfig, Template};
use cubby_server::remote::Challenge;
use cubby_sharing::Package;
use http::header::AUTHORIZATION;

use super::{Candidate, Request};
use crate::cli::account::loopback;
use crate::cli::release::Release;
use crate::cli::remote::sign_in::SignIn;
use crate::cli::remote::{self, RemoteServer};
use crate::cli::secret_like::is_random;
use crate::cli::trial::Trial;
use crate::cli::{output, server};

/// A server may ask for more scopes once it has seen the first token.
const MAX_SIGN_INS: usize = 2;

impl Candidate {
    pub async fn connect(
        &mut self,
        server: &RemoteServer,
        request: &Request<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Release> {
        let (url, consent) = (&server.url, request.consent);
        server::refuse_keys(self.keys(request))?;
        ensure!(
            request.args.is_empty() && request.secrets.is_empty(),
            "a remote server has no arguments or variables. Give it a key with --header"
        );
        self.claim_name(&**catalog.store(), consent).await?;
        if is_random(url.url.path()) {
            output::warn("the URL's path may hold a key, which cubby.toml will show in plain text");
        }
        self.draft.grants.clone_from(&request.grants);
        self.draft.connect(url.origin.clone());
        for header in request.headers {
            self.draft.send_header(&url.origin, header)?;
        }
        for (name, key) in &server.keys {
            self.draft.send_parameter(&url.origin, name, key)?;
        }
        let table = PluginConfig {
            remote: Some(url.clone()),
            ..self.trial(consent, catalog.home())?.table().clone()
        };
        let sign_in = SignIn {
            url,
            flags: request.client,
            consent,
            catalog,
        };
        let package = self.fetch_lists(&table, &sign_in).await?;
        let trial = Trial::Agreed(table.into());
        let mut release =
            Release::check(&self.draft.plugin, None, package, &[], trial, catalog).await?;
        release.source = Some(url.to_string());
        Ok(release)
    }

    async fn fetch_lists(
        &mut self,
        table: &PluginConfig,
        sign_in: &SignIn<'_>,
    ) -> anyhow::Result<Package> {
        let name = &self.draft.plugin;
        let error = match remote::fetch(name, sign_in.url, table.clone(), sign_in.catalog).await {
            Ok(package) => return Ok(package),
            Err(error) => error,
        };
        let challenge = match &table.account {
            Some(_) => sign_in.challenge(name, table).await,
            // It is the key that the server has refused.
            None if !table.credentials.is_empty() && sign_in.flags.client_id.is_none() => {
                ensure!(
                    error.challenge.is_none(),
                    "the server does not take the key that you gave it"
                );
                None
            }
            None => error.challenge.clone(),
        };
        self.fetch_signed_in(&challenge.ok_or(error)?, table, sign_in)
            .await
    }

    async fn fetch_signed_in(
        &mut self,
        challenge: &Challenge,
        table: &PluginConfig,
        sign_in: &SignIn<'_>,
    ) -> anyhow::Result<Package> {
        let mut rule = sign_in.account(challenge, &mut self.draft).await?;
        let (name, catalog) = (&self.draft.plugin, sign_in.catalog);
        for attempt in 1..=MAX_SIGN_INS {
            let client = Client::new(&rule.service, &rule.client, catalog.home())?;
            let tokens = loopback::sign_in(&client, name, sign_in.flags.port.or(rule.port)).await?;
            // The account is not stored yet, so its token goes as a credential.
            let mut table = PluginConfig {
                account: None,
                ..table.clone()
            };
            table.credentials.push(CredentialRule {
                net: rule.net.clone(),
                place: Placement::Header(AUTHORIZATION),
                value: Template::of_text(&format!("Bearer {}", tokens.access)),
            });
            let error = match remote::fetch(name, sign_in.url, table, catalog).await {
                Ok(package) => {
                    self.tokens = Some(tokens);
                    return Ok(package);
                }
                Err(error) => error,
            };
            let Some(Challenge { mut scopes, .. }) = error.challenge.clone() else {
                return Err(error.into());
            };
            scopes.retain(|scope| !rule.service.scopes.contains(scope));
            if scopes.is_empty() || attempt == MAX_SIGN_INS {
                break;
            }
            output::note(format_args!(
                "{name} asks for more access: {}",
                scopes.join(" ")
            ));
            rule.service.scopes.extend(scopes);
            self.draft
                .grants
                .retain(|grant| !matches!(grant, Grant::Account(_)));
            self.draft.grants.push(Grant::Account(rule.clone().into()));
        }
        bail!("the server does not take the sign-in. Check that your account may use it")
    }
}
